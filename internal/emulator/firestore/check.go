package firestore

import (
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const maxIDBytes = 1500

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

func unimplemented(format string, args ...any) error {
	return status.Errorf(codes.Unimplemented, "the embedded Firestore does not support "+format, args...)
}

// only answers Unimplemented if m sets a field other than those named. Listing
// what is honoured keeps a field added to the API from being silently ignored.
func only(m proto.Message, honoured ...protoreflect.Name) error {
	message := m.ProtoReflect()
	if len(message.GetUnknown()) > 0 {
		return unimplemented("an unknown field of %s", message.Descriptor().Name())
	}
	var err error
	message.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if !slices.Contains(honoured, field.Name()) {
			err = unimplemented("%s.%s", message.Descriptor().Name(), field.Name())
		}
		return err == nil
	})
	return err
}

func checkDatabase(name string) error {
	parts := strings.Split(name, "/")
	if len(parts) != 4 || parts[0] != "projects" || parts[2] != "databases" || slices.Contains(parts, "") {
		return invalid("%q is not of the form projects/PROJECT/databases/DATABASE", name)
	}
	return nil
}

// checkDocuments checks that each name is that of a document in database.
func checkDocuments(database string, names ...string) error {
	if err := checkDatabase(database); err != nil {
		return err
	}
	root := database + "/documents/"
	for _, name := range names {
		path, ok := strings.CutPrefix(name, root)
		if !ok || strings.Count(path, "/")%2 == 0 {
			return invalid("%q does not name a document in %s", name, database)
		}
		for id := range strings.SplitSeq(path, "/") {
			if err := checkID(id); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkParent checks that name is a document or the root of a database.
func checkParent(name string) error {
	parts := strings.SplitN(name, "/", 5)
	database := strings.Join(parts[:min(4, len(parts))], "/")
	if name == database+"/documents" {
		return checkDatabase(database)
	}
	return checkDocuments(database, name)
}

func checkID(id string) error {
	switch {
	case len(id) > maxIDBytes:
		return invalid("an id has %d bytes, and the limit is %d", len(id), maxIDBytes)
	case id == "", id == ".", id == "..", strings.Contains(id, "/"):
		return invalid("%q cannot be an id", id)
	case reserved(id):
		return invalid("the id %q is reserved", id)
	}
	return nil
}

func reserved(name string) bool {
	return len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}
