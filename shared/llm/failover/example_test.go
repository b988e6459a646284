package failover_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/hadome/hadome/shared/llm"
	"github.com/hadome/hadome/shared/llm/failover"
)

func ExampleChain() {
	unfunded := llm.ProviderFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{}, &llm.Error{Kind: llm.Unfunded, Err: errors.New("no balance")}
	})
	working := llm.ProviderFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: "Hello.", Finish: llm.Complete}, nil
	})
	chain := failover.Chain{{Name: "first", Provider: unfunded}, {Name: "second", Provider: working}}

	reply, err := chain.Generate(context.Background(), llm.Request{Input: "Say hello.", MaxOutputTokens: 100})
	fmt.Println(reply.Provider, reply.Text, err)
	// Output: second Hello. <nil>
}
