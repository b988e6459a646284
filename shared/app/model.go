package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hadome/hadome/shared/llm"
	"github.com/hadome/hadome/shared/llm/gemini"
	"github.com/hadome/hadome/shared/policy"
)

// model builds the chain of providers.
func (b *Books) model(ctx context.Context) (llm.Provider, error) {
	name := b.Policy.Models.Chain[0]
	provider, err := b.provider(ctx, b.Policy.Models.Providers[name])
	if err != nil {
		return nil, fmt.Errorf("provider %s: %w", name, err)
	}
	return llm.ProviderFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		reply, err := llm.Uninterrupted(provider).Generate(ctx, req)
		reply.Provider = name
		return reply, err
	}), nil
}

func (b *Books) provider(ctx context.Context, p policy.Provider) (llm.Provider, error) {
	cfg := gemini.Config{Model: p.Model, BaseURL: p.BaseURL, Thinking: p.Thinking}
	if p.Vertex != nil {
		cfg.Project, cfg.Location = cmp.Or(p.Vertex.Project, b.Env.Project), p.Vertex.Location
		return gemini.New(ctx, cfg)
	}
	// A secret saved with echo ends in a newline, which no header may hold.
	if cfg.APIKey = strings.TrimSpace(os.Getenv(p.APIKeyEnv)); cfg.APIKey == "" {
		return nil, fmt.Errorf("%s is not set: it must hold the API key", p.APIKeyEnv)
	}
	return gemini.New(ctx, cfg)
}
