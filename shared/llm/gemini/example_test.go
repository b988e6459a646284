package gemini_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hadome/hadome/shared/llm"
	"github.com/hadome/hadome/shared/llm/gemini"
)

func ExampleNew() {
	ctx := context.Background()
	provider, err := gemini.New(ctx, gemini.Config{Model: "gemini-3.5-flash-lite", APIKey: os.Getenv("GEMINI_API_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := provider.Generate(ctx, llm.Request{Input: "Say hello.", MaxOutputTokens: 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text, reply.Usage)
}
