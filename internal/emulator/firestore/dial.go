package firestore

import (
	"context"
	"fmt"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// Dial connects to an emulator as its owner, whom security rules do not bind.
// Pass the connection to a client with option.WithGRPCConn; closing the client
// closes it.
func Dial(addr string) (*grpc.ClientConn, error) {
	return dial(addr, grpc.WithPerRPCCredentials(owner{}))
}

func dial(addr string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	conn, err := grpc.NewClient("passthrough:///"+addr, append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)...)
	if err != nil {
		return nil, fmt.Errorf("dial Firestore at %s: %w", addr, err)
	}
	return conn, nil
}

type owner struct{}

func (owner) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer owner"}, nil
}

func (owner) RequireTransportSecurity() bool { return false }
