package config

import (
	"iter"
	"slices"
)

// A Field is one of the texts of an entry in which variables expand.
type Field struct {
	Key   string // command, args, env, cwd, envFile, url or headers
	Name  string // within env or headers
	Index int    // within args, env or headers
	Value string
}

// String names the field as warnings do: args[1], env.KEY.
func (f Field) String() string {
	switch f.Key {
	case "args":
		return indexed(f.Key, f.Index)
	case "env", "headers":
		return f.Key + "." + f.Name
	}
	return f.Key
}

// Fields yields every text of the entry in which variables expand.
func (e *Entry) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		more := true
		e.rewrite(func(f Field) string {
			more = more && yield(f)
			return f.Value
		})
	}
}

// rewrite returns a copy of the entry with each of its Fields changed.
func (e *Entry) rewrite(change func(Field) string) Entry {
	out := *e
	single := func(key string, value *string) {
		if *value != "" {
			*value = change(Field{Key: key, Value: *value})
		}
	}
	named := func(key string, pairs []Pair) []Pair {
		pairs = slices.Clone(pairs)
		for i, pair := range pairs {
			pairs[i].Value = change(Field{Key: key, Name: pair.Name, Index: i, Value: pair.Value})
		}
		return pairs
	}
	single("command", &out.Command)
	out.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		out.Args[i] = change(Field{Key: "args", Index: i, Value: arg})
	}
	out.Env = named("env", e.Env)
	single("cwd", &out.Cwd)
	single("envFile", &out.EnvFile)
	single("url", &out.URL)
	out.Headers = named("headers", e.Headers)
	return out
}

// UsesVariables reports whether the environment has a say in what the entry runs or where it connects.
func (e *Entry) UsesVariables() bool {
	for f := range e.Fields() {
		if f.Key != "env" && hasReference(f.Value) {
			return true
		}
	}
	return false
}
