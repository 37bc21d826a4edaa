package daemon

import (
	"encoding/json"
	"errors"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/patchbay-mcp/patchbay"
)

func arrives[T any](t *testing.T, sent T, data []byte) {
	t.Helper()
	if got, err := decode[T](data); err != nil || !reflect.DeepEqual(got, sent) {
		t.Fatalf("sent %#v\n got %#v, %v", sent, got, err)
	}
	for _, cut := range []int{0, len(data) / 2, len(data) - 1} {
		if _, err := decode[T](data[:cut]); !errors.Is(err, errGarbled) {
			t.Fatalf("%d of the %d bytes of a %T gave %v", cut, len(data), sent, err)
		}
	}
}

func anyArrives[T any](t *testing.T) {
	t.Helper()
	var zero T
	arrives(t, zero, encode(zero))
	random := rand.New(rand.NewSource(1))
	for range 20 {
		sent, ok := quick.Value(reflect.TypeFor[T](), random)
		if !ok {
			t.Fatalf("a %T has a field that cannot cross", zero)
		}
		arrives(t, sent.Interface().(T), encode(sent.Interface()))
	}
}

func TestEveryFieldOfEveryTypeArrives(t *testing.T) {
	anyArrives[request](t)
	anyArrives[callback](t)
	anyArrives[patchbay.Listing](t)
	anyArrives[patchbay.ToolList](t)
	anyArrives[patchbay.ResourceList](t)
	anyArrives[patchbay.PromptList](t)
}

func TestOptionsArriveAsTheyWere(t *testing.T) {
	for _, want := range []patchbay.Options{
		{Dir: "/caf\xe9", Env: []string{"A=\xff", ""}, SettingSources: nil},
		{SettingSources: []string{}, MCPConfigs: []string{}, Connectors: map[string]json.RawMessage{}},
		{SettingSources: []string{"user"}, Strict: true, Connectors: map[string]json.RawMessage{"a": []byte("{ }"), "b": nil}},
	} {
		sent := want
		sent.Caller.Notice, sent.Pool = func(string) {}, patchbay.NewPool(0)
		arrives(t, want, encodeOptions(sent))
	}
}
