package daemon

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Values cross the socket as their fields in order, with no names, since both ends are the same build.
// JSON would change what is not UTF-8, lose the fields that the public types keep out of it, and take a tenth
// of a warm call to prepare its encoders; gob takes longer still, and cannot tell nil from empty.

func encode(v any) []byte { return appendValue(make([]byte, 0, 1024), reflect.ValueOf(v)) }

func appendValue(dst []byte, v reflect.Value) []byte {
	switch v.Kind() { //nolint:exhaustive // A test sends every type that crosses.
	case reflect.Bool:
		if v.Bool() {
			return append(dst, 1)
		}
		return append(dst, 0)
	case reflect.Int, reflect.Int64:
		return binary.AppendUvarint(dst, uint64(v.Int()))
	case reflect.Float64:
		return binary.AppendUvarint(dst, math.Float64bits(v.Float()))
	case reflect.String:
		return append(binary.AppendUvarint(dst, uint64(v.Len())), v.String()...)
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields would look up names and tags too.
			dst = appendValue(dst, v.Field(i))
		}
		return dst
	}
	if v.IsNil() { // as callbacks and pointers have to be
		return append(dst, 0)
	}
	dst = binary.AppendUvarint(dst, uint64(v.Len()+1))
	switch {
	case v.Kind() == reflect.Map:
		for _, key := range sortedKeys(v) { // Equal values have equal encodings.
			dst = appendValue(appendValue(dst, key), v.MapIndex(key))
		}
	case v.Type().Elem().Kind() == reflect.Uint8:
		dst = append(dst, v.Bytes()...)
	default:
		for i := range v.Len() {
			dst = appendValue(dst, v.Index(i))
		}
	}
	return dst
}

func sortedKeys(m reflect.Value) []reflect.Value {
	return slices.SortedFunc(m.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
}

var errGarbled = errors.New("a message on the daemon's socket is garbled")

// decode is the reverse of encode. The byte slices of the result are parts of data.
func decode[T any](data []byte) (v T, err error) {
	d := decoder{rest: data}
	if d.fill(reflect.ValueOf(&v).Elem()); d.garbled || len(d.rest) > 0 {
		err = errGarbled
	}
	return v, err
}

type decoder struct {
	rest    []byte
	garbled bool
}

func (d *decoder) fill(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() { //nolint:modernize // Fields would look up names and tags too.
			d.fill(v.Field(i))
		}
		return
	}
	n, size := binary.Uvarint(d.rest)
	if d.garbled = d.garbled || size <= 0; d.garbled {
		return
	}
	d.rest = d.rest[size:]
	switch v.Kind() { //nolint:exhaustive // as in appendValue
	case reflect.Bool:
		v.SetBool(n != 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(n))
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(n))
	case reflect.String:
		v.SetString(string(d.take(n)))
	case reflect.Slice, reflect.Map:
		if n > 0 {
			d.fillItems(v, n-1)
		}
	}
}

func (d *decoder) fillItems(v reflect.Value, count uint64) {
	switch {
	case count > uint64(len(d.rest)):
		d.garbled = true
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range count {
			key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			d.fill(key)
			d.fill(item)
			v.SetMapIndex(key, item)
		}
	case v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes(d.take(count))
	default:
		v.Set(reflect.MakeSlice(v.Type(), int(count), int(count)))
		for i := range v.Len() {
			d.fill(v.Index(i))
		}
	}
}

func (d *decoder) take(n uint64) (part []byte) {
	if n > uint64(len(d.rest)) {
		d.garbled = true
		return nil
	}
	part, d.rest = d.rest[:n:n], d.rest[n:]
	return part
}
