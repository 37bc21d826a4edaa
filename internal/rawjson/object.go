package rawjson

import "slices"

// Member is one key of an object with its encoded value.
type Member struct {
	Key   string
	Value Value
}

// Object is a JSON object opened one level deep, in its own order. The zero value is empty.
type Object []Member

// Open splits an object into its members. Any other value gives an empty Object.
func Open(data []byte) Object {
	var object Object
	for key, value := range Members(data) {
		object = append(object, Member{key, value})
	}
	return object
}

// Get returns the last value of key, or nil.
func (o Object) Get(key string) Value {
	for _, member := range slices.Backward(o) {
		if member.Key == key {
			return member.Value
		}
	}
	return nil
}

// With returns a copy in which key has the value, in its old place if it had one. A nil value removes the key.
func (o Object) With(key string, value Value) Object {
	changed := make(Object, 0, len(o)+1)
	for _, member := range append(slices.Clip(o), Member{Key: key}) {
		switch {
		case member.Key != key:
			changed = append(changed, member)
		case value != nil:
			changed, value = append(changed, Member{key, value}), nil
		}
	}
	return changed
}

// Bytes encodes the object, leaving out members whose value is nil. Values are copied as they are.
func (o Object) Bytes() Value {
	size := 2
	for _, member := range o {
		size += len(member.Key) + len(member.Value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for _, member := range o {
		if member.Value == nil {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(AppendQuote(out, member.Key), ':'), member.Value...)
	}
	return append(out, '}')
}

// Array joins encoded values into an array.
func Array(elements []Value) Value {
	size := 2
	for _, element := range elements {
		size += len(element) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for i, element := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, element...)
	}
	return append(out, ']')
}
