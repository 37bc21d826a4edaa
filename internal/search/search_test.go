package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// catalog builds documents from lines of "server | name | description | members of the definition".
func catalog(table string) []Document {
	var documents []Document
	for line := range lines(table) {
		cells := append(strings.Split(line, "|"), "", "")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		documents = append(documents, Document{
			Server: cells[0], Name: cells[1], ID: cells[0] + "__" + cells[1], Description: cells[2], Definition: []byte("{" + cells[3] + "}"),
		})
	}
	return documents
}

func ids(documents []Document, query Query) []string {
	var found []string
	for _, i := range New(documents).Search(query) {
		found = append(found, documents[i].ID)
	}
	return found
}

const workplace = `
	github | create_issue       | Open a new issue in a repository.
	github | list_issues        | List the issues of a repository.
	github | merge_pull_request | Merge a pull request.
	github | get_file_contents  | Get the contents of a file.
	github | search             | Search code, issues and people.
	linear | create_issue       | File an issue with a team.
	slack  | post_message       | Send a message to a channel.
	slack  | list_channels      | List public channels.
	mail   | send_email         | Send a message by email, for example a Slack digest.
	board  | canvas_create_edge | Connect two things.
	board  | canvas_create_node | Place a thing.
	crm    | addPerson
	crm    | removePerson
	crm    | exportchat
	files  | read_file          | Read a file from disk.
	files  | write_file         | Write a file to disk.
	files  | create_directory   | Create a directory.
	files  | fetch              | Download a URL.
	db     | run                | Runs one statement. | "_meta": {"anthropic/searchHint": "postgres sql"}
	db     | t17                | | "annotations": {"title": "Vacuum tables"}
	db     | dump               | | "inputSchema": {"properties": {"how": {"anyOf": [{"items": {"enum": ["parquet", 7]}}]}, "tablespace": true}}
	ops    | get_configuration  | Show the settings of a Kubernetes cluster.
	ops    | list_notifications | List unread notifications.
	ops    | get_latency        | Report how slow a service is.
	ops    | export_PowerPoint  | Export the report.
	maps   | t1                 | 查询城市的天气预报
	maps   | t2                 | Найти маршрут между городами
	maps   | t3                 | 近くのレストランを検索します
	maps   | t4                 | Trouver un hôtel près de la gare
	maps   | t5                 | 지하철 노선을 찾습니다
	maps   | t6                 | Emitir a segunda via do boleto
	coins  | get_price          | Current price of a cryptocurrency.
`

func TestBestTool(t *testing.T) {
	documents := catalog(workplace)
	for query, want := range map[string]string{
		// Identifiers
		"create edge":            "board__canvas_create_edge",
		"add person":             "crm__addPerson",
		"removePerson please":    "crm__removePerson",
		"export chat":            "crm__exportchat",
		"powerpoint":             "ops__export_PowerPoint",
		"power point":            "ops__export_PowerPoint",
		"search":                 "github__search",
		"linear.create_issue":    "linear__create_issue",
		"mcp__db__t17":           "db__t17",
		"create issue on GitHub": "github__create_issue",
		"create issue in linear": "linear__create_issue",
		// Other fields
		"sql":        "db__run",
		"vacuum":     "db__t17",
		"parquet":    "db__dump",
		"tablespace": "db__dump",
		// Other words for the same thing
		"creating directories": "files__create_directory",
		"make a folder":        "files__create_directory",
		"pr":                   "github__merge_pull_request",
		"k8s":                  "ops__get_configuration",
		"dogecoin":             "coins__get_price",
		"notif":                "ops__list_notifications",
		// Slips
		"notifcations":  "ops__list_notifications",
		"configurasion": "ops__get_configuration",
		"lsit chanels":  "slack__list_channels",
		"wirte fiel":    "files__write_file",
		"маршрт":        "maps__t2",
		// Sentences
		"Could you please merge the pull request that Ana opened last Tuesday?": "github__merge_pull_request",
		"which issues were created this week?":                                  "github__list_issues",
		"get https://example.org/channels":                                      "files__fetch",
		`send an email titled "merge pull request"`:                             "mail__send_email",
		// Portuguese
		"criar uma pasta":           "files__create_directory",
		"envie mensagens pro canal": "slack__post_message",
		"listar as notificações":    "ops__list_notifications",
		"listar as notificacoes":    "ops__list_notifications",
		"qual é a latência":         "ops__get_latency",
		"arquivo":                   "files__read_file",
		"segunda via do boleto":     "maps__t6",
		// Other scripts
		"天气":       "maps__t1",
		"明天的天气怎么样": "maps__t1",
		"forecast": "maps__t1",
		"创建目录":     "files__create_directory",
		"МАРШРУТ":  "maps__t2",
		"レストラン":    "maps__t3",
		"ﾚｽﾄﾗﾝ":    "maps__t3",
		"HOTEL":    "maps__t4",
		"지하철":      "maps__t5",
	} {
		if got := ids(documents, Query{Text: query, Limit: 3}); len(got) == 0 || got[0] != want {
			t.Errorf("%s: got %v, want %s first", query, got, want)
		}
	}
}

func TestWholeResult(t *testing.T) {
	documents := catalog(workplace)
	for _, c := range []struct {
		query Query
		want  string
	}{
		// Nothing is relevant, though tools share the verb or the small words.
		{Query{Text: "get my horoscope"}, ""},
		{Query{Text: "create a spaceship"}, ""},
		{Query{Text: "I need the best one for a wedding"}, ""},
		{Query{Text: "criar uma receita de bolo"}, ""},
		{Query{Text: "the of and"}, ""},
		{Query{Text: " ?! + "}, ""},
		{Query{}, ""},
		// A verb alone is the subject.
		{Query{Text: "list", Server: "ops"}, "ops__list_notifications ops__get_configuration"},

		{Query{Text: "+slack send message"}, "slack__post_message"},
		{Query{Text: "+slack"}, "slack__post_message slack__list_channels"},
		{Query{Text: "+slack horoscope"}, ""},
		{Query{Text: "+disk write"}, "files__write_file files__read_file"},
		{Query{Text: "+repositories +open"}, "github__create_issue"},
		{Query{Text: "+kube"}, "ops__get_configuration"},
		{Query{Text: "+folder create"}, ""},
		{Query{Text: "+nowhere create issue"}, ""},
		{Query{Text: "vacuum + +5511999"}, "db__t17"},

		{Query{Text: "create issue", Server: "linear"}, "linear__create_issue"},
		{Query{Text: "create_issue", Server: "LINEAR"}, "linear__create_issue"},
		{Query{Text: "github merge", Server: "github"}, "github__merge_pull_request"},
		{Query{Text: "create issue", Server: "nowhere"}, ""},
		{Query{Server: "slack"}, "slack__post_message slack__list_channels"},
		{Query{Server: "slack", Limit: 1}, "slack__post_message"},

		{Query{Text: "select:db__run,db.dump,mcp__db__t17,addPerson,maps/t2,maps:t1", Limit: 5}, "db__run db__dump db__t17 crm__addPerson maps__t2 maps__t1"},
		{Query{Text: ` Select: ADDPERSON , nothing,, "t1" t2,crm.addPerson`}, "crm__addPerson maps__t1 maps__t2"},
		{Query{Text: "select:create_issue"}, "github__create_issue linear__create_issue"},
		{Query{Text: "select:create_issue,t1", Server: "linear"}, "linear__create_issue"},
		{Query{Text: "select:create_isue,slack.create_issue"}, ""},
		{Query{Text: "select:"}, ""},
	} {
		if got := strings.Join(ids(documents, c.query), " "); got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.query, got, c.want)
		}
	}
}

func TestSelectLooksNamesUp(t *testing.T) {
	documents := []Document{
		{Server: "a.b", Name: "c.d", ID: "a_b__c_d"},
		{Server: "x__y", Name: "z", ID: "x__y__z"},
		{Server: "x", Name: "y__z", ID: "x__y__z_2"},
		{Server: "s", Name: "Run", ID: "s__Run"},
		{Server: "s", Name: "run", ID: "s__run"},
		{Server: "s", Name: "two words", ID: "s__two_words"},
		{Server: "s", Name: "mcp__s__run", ID: "s__mcp__s__run"},
	}
	for name, want := range map[string][]int{
		"a.b.c.d": {0}, "a.b__c.d": {0}, "c.d": {0}, "mcp__a_b__c_d": {0}, "mcp__a.b__c.d": {0},
		"x__y__z": {1}, "x.y__z": {2}, "x__y__z_2": {2},
		"Run": {3}, "s.run": {4}, "RUN": {3, 4},
		"two words": {5}, "mcp__s__run": {6},
	} {
		if got := New(documents).Search(Query{Text: "select:" + name}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestOrder(t *testing.T) {
	for _, c := range []struct{ rule, tools, query, want string }{
		{"repeating the server's name earns nothing", `
			slack | slack_send_slack_file | Send a Slack file to Slack, the Slack way.
			slack | send_note             | Send a note.
			mail  | send_note             | Send a note.`,
			"slack send", "slack__send_note slack__slack_send_slack_file mail__send_note"},
		{"a required server keeps its namesakes", `
			github-mcp-server | list_repos
			github-enterprise | list_repos
			gitlab            | list_repos | Like GitHub.`,
			"+GitHub repos", "github-mcp-server__list_repos github-enterprise__list_repos"},
		{"any word can be a server's name", `
			1688   | search_goods
			things | add_todo
			other  | add_todo`,
			"1688 things", "1688__search_goods things__add_todo"},
		{"the word itself beats a rarer synonym", `
			s | erase_row
			s | delete_row
			s | delete_cell`,
			"delete row", "s__delete_row s__erase_row"},
		{"neighbours count", `
			s | a | Convert html into markdown
			s | b | Convert markdown into html`,
			"markdown to html", "s__b s__a"},
		{"a question prefers tools that only read", `
			s | delete_label
			s | generate_label | | "annotations": {"readOnlyHint": true}`,
			"which label", "s__generate_label s__delete_label"},
		{"each part of a request gets a tool", `
			s | whois_1
			s | whois_2
			s | sitemap_3
			s | sitemap_4`,
			"whois and sitemap", "s__whois_1 s__sitemap_3 s__whois_2 s__sitemap_4"},
		{"a question about something unknown is for the web", `
			s | lookup | Search the web.
			s | grep   | Search in files.`,
			"who is Zbigniew Preisner", "s__lookup"},
	} {
		if got := strings.Join(ids(catalog(c.tools), Query{Text: c.query}), " "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.rule, got, c.want)
		}
	}
}

func TestInstructionsDescribeTheirServersTools(t *testing.T) {
	documents := catalog("a | run \n b | run")
	documents[1].Instructions = "Controls a telescope."
	if got := ids(documents, Query{Text: "telescope"}); !slices.Equal(got, []string{"b__run"}) {
		t.Errorf("got %v", got)
	}
}

func TestSmallAndOddCatalogs(t *testing.T) {
	if got := New(nil).Search(Query{Text: "+a create b"}); len(got) != 0 {
		t.Errorf("an empty index found %v", got)
	}
	deep := strings.Repeat(`{"items":`, 5000) + "{}" + strings.Repeat("}", 5000)
	for _, definition := range []string{"", "null", `{"inputSchema":`, `{"_meta":7,"annotations":[],"title":{}}`, `{"inputSchema":` + deep + "}"} {
		x := New([]Document{{Name: "ping", Description: "\xff" + strings.Repeat("a", 1<<20), Definition: []byte(definition)}})
		if got := x.Search(Query{Text: "pings " + strings.Repeat("word ", 1<<18)}); len(got) != 1 {
			t.Errorf("%.40s: got %v", definition, got)
		}
	}
}

func TestPortugueseIsToldFromEnglish(t *testing.T) {
	for query, want := range map[string]bool{
		"list os processes":               false,
		"time series data":                false,
		"a pasta recipe for me":           false,
		"open example.com":                false,
		"no meta tags in the local media": false,
		"a data do evento":                true,
		"membros do time":                 true,
		"listar commits do repo":          true,
	} {
		if all, _ := New(nil).parse(query); isPortuguese(all) != want {
			t.Errorf("%s: Portuguese is %v", query, !want)
		}
	}
}

func Example() {
	tools := []Document{
		{Server: "files", Name: "read_file", ID: "files__read_file"},
		{Server: "files", Name: "create_directory", ID: "files__create_directory"},
	}
	for _, i := range New(tools).Search(Query{Text: "make a new folder", Limit: 5}) {
		fmt.Println(tools[i].ID)
	}
	// Output: files__create_directory
}
