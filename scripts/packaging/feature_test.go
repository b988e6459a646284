package packaging

import (
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFeatureAddedAsThePageSaysAppearsEverywhere(t *testing.T) {
	repo := copyOfCheckout(t)
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(read(t, filepath.Join(repo, "docs/own-feature.md")), 3)
	require.Len(t, blocks, 3)
	code, listed, entry := blocks[0][1], blocks[1][1], blocks[2][1]
	assert.Equal(t, read(t, filepath.Join(repo, "internal/example/grammarcheck/grammarcheck.go")), code)
	assert.Less(t, strings.Count(code, "\n"), 40)

	after := func(name, line, added string) {
		text := read(t, name)
		require.Contains(t, text, line)
		write(t, name, strings.Replace(text, line, line+added, 1))
	}
	write(t, filepath.Join(repo, "functions/grammarcheck/grammarcheck.go"), code)
	after(filepath.Join(repo, "functions/functions.go"), "[]*feature.Feature{\n", listed)
	after(filepath.Join(repo, "functions/functions.go"), "import (\n", `"`+module+`/functions/grammarcheck"`+"\n")
	hadome := filepath.Join(t.TempDir(), "hadome")
	tools := toolShell(t, repo, "TMPDIR="+t.TempDir())
	tools.run("go", "build", "-o", hadome, "./scripts/hadome")
	tools.run(hadome, "init", "words")
	policy := filepath.Join(repo, "hadome.yaml")
	after(policy, "  wordEnrichment: {per_day: 20}\n", entry)

	s, url := bareShell(t, "HADOME_CONFIG="+policy).serve(hadome, "dev")
	assert.Contains(t, s.run(hadome, "call", "grammarCheck"), `"corrected"`)
	assert.Contains(t, s.run(hadome, "plan"), "grammarCheck")
	assert.Regexp(t, `(?s)grammarCheck \(http\).*60/60`, s.run(hadome, "verify"))
	assert.Contains(t, s.run(hadome, "report", "--day", "today"), "grammarCheck 1回")
	assert.Contains(t, tools.run(hadome, "deploy", "--config", policy, "--project", "my-project", "--region", "asia-northeast1", "--dry-run"),
		"functions deploy grammarCheck")

	resp, err := http.Get(url)
	require.NoError(t, err)
	defer resp.Body.Close()
	console, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Contains(t, string(console), "grammarCheck")
}
