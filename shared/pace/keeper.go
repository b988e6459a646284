package pace

import (
	"context"
	"sync"
)

// Keeper holds the Log of a window.
type Keeper interface {
	// Change replaces the Log with what change returns, unless that is an error.
	// No other change comes between the reading and the writing. change may be run
	// more than once, and is not run after Change has returned.
	Change(ctx context.Context, change func(Log) (Log, error)) error
	Read(ctx context.Context) (Log, error)
}

type memory struct {
	mu  sync.Mutex
	log Log
}

func (m *memory) Change(_ context.Context, change func(Log) (Log, error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	log, err := change(m.log)
	if err == nil {
		m.log = log
	}
	return err
}

func (m *memory) Read(context.Context) (Log, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log, nil
}
