package firestore

import (
	"cmp"
	"maps"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// A write is a pb.Write that has been checked, with its field paths parsed.
type write struct {
	update       *pb.Document // nil for a delete
	merge        bool         // change only the mask, which may be empty
	mask         []fieldPath
	increments   []increment
	precondition *pb.Precondition
}

type increment struct {
	path fieldPath
	by   *pb.Value
}

func parseWrites(requested []*pb.Write) ([]write, error) {
	writes := make([]write, len(requested))
	for i, req := range requested {
		var err error
		if writes[i], err = parseWrite(req); err != nil {
			return nil, err
		}
	}
	return writes, nil
}

func parseWrite(req *pb.Write) (write, error) {
	w := write{update: req.GetUpdate(), merge: req.GetUpdateMask() != nil, precondition: req.GetCurrentDocument()}
	if err := cmp.Or(
		only(req, "update", "delete", "update_mask", "update_transforms", "current_document"),
		normalizeFields(w.update.GetFields()),
	); err != nil {
		return write{}, err
	}
	if w.update == nil && (w.merge || len(req.GetUpdateTransforms()) > 0) {
		return write{}, invalid("only an update can have a mask or transforms")
	}
	for _, text := range req.GetUpdateMask().GetFieldPaths() {
		path, err := parseFieldPath(text)
		if err != nil {
			return write{}, err
		}
		w.mask = append(w.mask, path)
	}
	for _, transform := range req.GetUpdateTransforms() {
		path, err := parseFieldPath(transform.GetFieldPath())
		if err := cmp.Or(only(transform, "field_path", "increment"), err); err != nil {
			return write{}, err
		}
		if kindOf(transform.GetIncrement()) != number {
			return write{}, invalid("the increment of %s is not a number", transform.GetFieldPath())
		}
		w.increments = append(w.increments, increment{path, transform.GetIncrement()})
	}
	return w, nil
}

// apply returns what the write makes of old, which it leaves unchanged. A nil
// document is one that does not exist.
func (w write) apply(name string, old *pb.Document, now *timestamppb.Timestamp) (*pb.Document, *pb.WriteResult, error) {
	if err := w.checkPrecondition(name, old); err != nil {
		return nil, nil, err
	}
	result := &pb.WriteResult{}
	if w.update == nil {
		return nil, result, nil
	}

	next := w.update.GetFields()
	if w.merge {
		next = old.GetFields()
	}
	next = cloneFields(next)
	for _, path := range w.mask {
		path.set(next, path.get(w.update.GetFields()))
	}
	for _, inc := range w.increments {
		sum := add(inc.path.get(next), inc.by)
		inc.path.set(next, sum)
		result.TransformResults = append(result.TransformResults, sum)
	}
	if size := documentSize(name, next); size > maxDocumentBytes {
		return nil, nil, invalid("%s would have %d bytes, and the limit is %d", name, size, maxDocumentBytes)
	}

	// As in production, a write that changes nothing keeps the update time.
	doc := old
	if old == nil || !maps.EqualFunc(old.GetFields(), next, func(a, b *pb.Value) bool { return proto.Equal(a, b) }) {
		doc = &pb.Document{Name: name, Fields: next, CreateTime: cmp.Or(old.GetCreateTime(), now), UpdateTime: now}
	}
	result.UpdateTime = doc.GetUpdateTime()
	return doc, result, nil
}

func (w write) checkPrecondition(name string, old *pb.Document) error {
	switch want := w.precondition.GetConditionType().(type) {
	case *pb.Precondition_Exists:
		if want.Exists && old == nil {
			return status.Errorf(codes.NotFound, "%s does not exist", name)
		}
		if !want.Exists && old != nil {
			return status.Errorf(codes.AlreadyExists, "%s already exists", name)
		}
	case *pb.Precondition_UpdateTime:
		if old == nil || !old.GetUpdateTime().AsTime().Equal(want.UpdateTime.AsTime()) {
			return status.Errorf(codes.FailedPrecondition, "%s was not last updated at %v", name, want.UpdateTime.AsTime())
		}
	}
	return nil
}
