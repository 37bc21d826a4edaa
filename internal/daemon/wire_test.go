package daemon

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func across[T any](t *testing.T, sent T) (got T) {
	t.Helper()
	if err := rawjson.Decode(rawjson.EncodeNils(sent), &got); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestOptionsArriveAsTheyWere(t *testing.T) {
	for _, sent := range []patchbay.Options{
		{Dir: "/caf\xe9", Env: []string{"A=\xff"}},
		{Env: []string{"A="}, SettingSources: []string{}, MCPConfigs: []string{}, Connectors: map[string]json.RawMessage{}},
		{Env: []string{"A=1", "B=2"}, SettingSources: []string{"user"}, Strict: true},
	} {
		if got := across(t, newOpening(sent)).options(); !reflect.DeepEqual(got, sent) {
			t.Errorf("sent %#v\n got %#v", sent, got)
		}
	}
}

func TestRequestsTellNilFromEmpty(t *testing.T) {
	for _, sent := range []request{{Name: "s"}, {Names: []string{}, Arguments: map[string]string{}}} {
		if got := across(t, sent); !reflect.DeepEqual(got, sent) {
			t.Errorf("sent %#v\n got %#v", sent, got)
		}
	}
}
