package firestore

import (
	"strings"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

const maxDocumentBytes = 1 << 20

// documentSize is a document's size as Firestore reckons storage, which is not
// its size on the wire.
func documentSize(name string, content fields) int {
	return nameSize(name) + fieldsSize(content) + 32
}

// nameSize counts the ids after projects/P/databases/D/documents, each with a
// byte to end it.
func nameSize(name string) int {
	parts := strings.SplitN(name, "/", 6)
	return len(parts[len(parts)-1]) + 1 + 16
}

func fieldsSize(content fields) int {
	size := 0
	for name, v := range content {
		size += len(name) + 1 + valueSize(v)
	}
	return size
}

func valueSize(v *pb.Value) int {
	switch v := v.GetValueType().(type) {
	case *pb.Value_NullValue, *pb.Value_BooleanValue:
		return 1
	case *pb.Value_StringValue:
		return len(v.StringValue) + 1
	case *pb.Value_BytesValue:
		return len(v.BytesValue)
	case *pb.Value_ReferenceValue:
		return nameSize(v.ReferenceValue)
	case *pb.Value_GeoPointValue:
		return 16
	case *pb.Value_MapValue:
		return fieldsSize(v.MapValue.GetFields())
	case *pb.Value_ArrayValue:
		size := 0
		for _, element := range v.ArrayValue.GetValues() {
			size += valueSize(element)
		}
		return size
	default: // a number or a timestamp
		return 8
	}
}
