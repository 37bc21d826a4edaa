package rawjson

import "bytes"

// OpenList is [Open] for a valid object that holds a list under key, as results do. In the same pass over
// what may be megabytes, it hands each element to visit, opened too, until that returns false.
// fields is good only during the call.
func OpenList(data []byte, key string, visit func(element Value, fields Object) bool) (object Object) {
	if Kind(data) != '{' {
		return nil
	}
	s := newScanner(data)
	defer s.release()
	_ = s.members(data, func(name []byte) (more bool, err error) {
		var value Value
		if more = true; string(name) == key && s.decoder.PeekKind() == '[' {
			from := s.decoder.InputOffset()
			more = s.elements(data, visit)
			value = s.since(data, from)
		} else {
			value, err = s.next(data)
		}
		object = append(object, Member{string(name), value})
		return more && err == nil, err
	})
	return object
}

// elements reports whether it came to the end of the array.
func (s *scanner) elements(data []byte, visit func(Value, Object) bool) bool {
	var fields Object
	_, err := s.decoder.ReadToken()
	for err == nil && s.decoder.PeekKind() != ']' {
		from := s.decoder.InputOffset()
		if fields = fields[:0]; s.decoder.PeekKind() == '{' {
			err = s.members(data, func(key []byte) (bool, error) {
				value, err := s.next(data)
				fields = append(fields, Member{string(key), value})
				return err == nil, err
			})
		} else {
			_, err = s.next(data)
		}
		if err != nil || !visit(s.since(data, from), fields) {
			return false
		}
	}
	_, err = s.decoder.ReadToken()
	return err == nil
}

// since returns the value that has been read since the end of the token at from.
func (s *scanner) since(data []byte, from int64) Value {
	end := s.decoder.InputOffset()
	return bytes.TrimLeft(data[from:end:end], ",: \t\r\n")
}
