package firestore

import (
	"regexp"
	"strings"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

// fields is the content of a document or of a map.
type fields = map[string]*pb.Value

// A fieldPath leads through nested maps to a field. It is never empty.
type fieldPath []string

// segment matches the first name of a path, plain or in backquotes.
var segment = regexp.MustCompile("^(?:[A-Za-z_][A-Za-z0-9_]*|`(?s:[^`\\\\]|\\\\.)+`)")

var unescape = strings.NewReplacer("\\\\", "\\", "\\`", "`")

func parseFieldPath(text string) (fieldPath, error) {
	var path fieldPath
	for rest, more := text, true; more; {
		name := segment.FindString(rest)
		rest, more = strings.CutPrefix(rest[len(name):], ".")
		if name == "" || !more && rest != "" {
			return nil, invalid("%q is not a field path", text)
		}
		if name[0] == '`' {
			name = unescape.Replace(name[1 : len(name)-1])
		}
		if reserved(name) {
			return nil, invalid("the field name %q is reserved", name)
		}
		path = append(path, name)
	}
	return path, nil
}

// get returns the value at p, or nil if there is none.
func (p fieldPath) get(in fields) *pb.Value {
	last := len(p) - 1
	for _, name := range p[:last] {
		in = in[name].GetMapValue().GetFields()
	}
	return in[p[last]]
}

// set puts a copy of v at p, making maps on the way, or removes the field if v
// is nil. The maps must be the caller's own, as those of cloneFields are.
func (p fieldPath) set(in fields, v *pb.Value) {
	last := len(p) - 1
	for _, name := range p[:last] {
		if in[name].GetMapValue() == nil {
			if v == nil {
				return
			}
			in[name] = mapValue(fields{})
		}
		in = in[name].GetMapValue().GetFields()
	}
	if v == nil {
		delete(in, p[last])
		return
	}
	in[p[last]] = cloneValue(v)
}

// cloneFields copies the maps at every depth. Other values are never changed
// in place, and so are shared.
func cloneFields(from fields) fields {
	clone := make(fields, len(from))
	for name, v := range from {
		clone[name] = cloneValue(v)
	}
	return clone
}

func cloneValue(v *pb.Value) *pb.Value {
	if m := v.GetMapValue(); m != nil {
		return mapValue(cloneFields(m.GetFields()))
	}
	return v
}

func mapValue(content fields) *pb.Value {
	return &pb.Value{ValueType: &pb.Value_MapValue{MapValue: &pb.MapValue{Fields: content}}}
}
