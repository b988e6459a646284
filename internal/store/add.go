package store

import (
	"context"
	"fmt"
	"time"

	"cloud.google.com/go/firestore"
)

// Addition is a blind write to a document of counters.
type Addition struct {
	Version  int
	ExpireAt time.Time
	Counts   map[string]int
}

// Add adds to the "counts" of the document at key, without reading it and so
// without contending for it. A commit whose reply is lost may count twice, so
// nothing that limits a call is counted this way.
func (s *Store) Add(ctx context.Context, key string, a Addition) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	counts := map[string]any{} // the client merges only maps of this type
	for name, n := range a.Counts {
		counts[name] = firestore.Increment(n)
	}
	_, err := s.client.Doc(key).Set(ctx, map[string]any{"v": a.Version, "expireAt": a.ExpireAt, "counts": counts}, firestore.MergeAll)
	if err != nil {
		return fmt.Errorf("store: %w", err)
	}
	return nil
}
