package simulation_test

import (
	"context"
	"fmt"
	"time"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// patience outlasts the minute for which Firestore keeps the locks of a
// transaction whose rollback never came, and the pause between owed settlements.
const patience = 90 * time.Second

// drain waits until the living instances have settled all that they owe, and
// notes the calls that the dead have left open.
func (r *round) drain() {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	r.awaitCommits(ctx)
	for _, u := range r.users {
		for r.owesFor(u) {
			require.NoError(r.t, ctx.Err(), "a living instance never closed a call of %s", u.UID)
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func (r *round) owesFor(u *user) bool {
	page, err := r.auditor.Ledger.Page(r.t.Context(), u.UID, r.now().Format(time.DateOnly))
	require.NoError(r.t, err)
	for id, open := range page.State().User.Open {
		alike := where(r.calls, func(c *call) bool {
			return c.user == u && c.feature == open.Feature && c.at.Add(c.instance.skew).Equal(open.At)
		})
		require.NotEmpty(r.t, alike, "%s has an open call that was never made: %+v", u.UID, open)
		if !alike[0].instance.killed() {
			return true
		}
		r.abandoned[id] = alike[0].day()
		for _, c := range alike {
			c.stranded = true
		}
	}
	return false
}

// awaitCommits returns once every commit under way has landed or never can. Each
// holds a lock on its month, so a write to the months waits for them all, even
// one whose precondition then fails.
func (r *round) awaitCommits(ctx context.Context) {
	conn, err := grpc.NewClient(r.store.Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(r.t, err)
	defer conn.Close()

	req := &pb.CommitRequest{Database: fmt.Sprintf("projects/%s/databases/%s", r.stack.Project, r.auditor.Policy.Database)}
	for _, midnight := range midnights {
		req.Writes = append(req.Writes, &pb.Write{
			Operation: &pb.Write_Delete{
				Delete: fmt.Sprintf("%s/documents/apps/%s/months/%s", req.Database, r.auditor.Policy.App, midnight.Format("2006-01")),
			},
			CurrentDocument: &pb.Precondition{ConditionType: &pb.Precondition_UpdateTime{UpdateTime: timestamppb.New(time.Unix(1, 0))}},
		})
	}
	code := codes.Aborted
	for code == codes.Aborted {
		_, err = pb.NewFirestoreClient(conn).Commit(ctx, req)
		code = status.Code(err)
	}
	require.Contains(r.t, []codes.Code{codes.FailedPrecondition, codes.NotFound}, code, "waiting for commits: %v", err)
}
