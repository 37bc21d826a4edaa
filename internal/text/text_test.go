package text

import "testing"

func TestText(t *testing.T) {
	for i, c := range [][2]string{
		{Printable("a\x1b[31mb\x1b]0;title\x07c\rd\u009be\u202ef\n\t"), "abcdef\n\t"},
		{Printable("\x1b]8;;never ended"), "]8;;never ended"},
		{Line(" a\n\tb  c "), "a b c"},
		{Cut("héllo", 5), "héllo"},
		{Cut("héllo!", 5), "héll…"},
		{Cut("héllo", 0), ""},
		{ShellWord("a.b-c"), "a.b-c"},
		{ShellWord("it's $(x)"), `'it'\''s $(x)'`},
		{Command("login", "my db", "--no-browser"), "patchbay login 'my db' --no-browser"},
		{Command("login", "-x", "--no-browser"), "patchbay login --no-browser -- -x"},
		{ShellWord("it's\n\x1b"), `$'it\'s\n\x1b'`},
		{Identifier("../é x-1", 7), "_____x-"},
		{Nearest("delete_entity", []string{"create_entities", "delete_entities"}), "delete_entities"},
		{Nearest("ls", []string{"rm"}), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %q, want %q", i, c[0], c[1])
		}
	}
}
