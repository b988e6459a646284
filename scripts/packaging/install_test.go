package packaging

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// worksAlone runs the command in an empty folder, with nothing on its PATH.
func worksAlone(t *testing.T, hadome, version string) {
	s, _ := bareShell(t).serve(hadome, "dev")
	assert.Contains(t, s.run(hadome, "--version"), "hadome version "+version)
	assert.Contains(t, s.run(hadome, "call", "extract"), "9 of 10 uses left")
	assert.Contains(t, s.run(hadome, "plan", "--json"), `"worstMonthUsd": 30,`)
	assert.Contains(t, s.run(hadome, "verify"), "48/48")
}

func TestTheBuiltCommandWorksAwayFromTheCheckout(t *testing.T) {
	hadome := filepath.Join(t.TempDir(), "hadome")
	toolShell(t, checkout(t)).run("go", "build", "-o", hadome, "./scripts/hadome")
	worksAlone(t, hadome, "")
}

func TestTheCommandInstallsFromGit(t *testing.T) {
	if os.Getenv("CI") == "" {
		t.Skip("it writes to the module cache, so it runs only when CI is set")
	}
	repo, bin := copyOfCheckout(t), t.TempDir()
	version := fmt.Sprintf("v0.0.1-test.%d", time.Now().UnixNano()) // one that the cache has never seen
	git := toolShell(t, repo, "GIT_CONFIG_GLOBAL="+os.DevNull)
	git.run("git", "init", "-q")
	git.run("git", "add", ".")
	git.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "test")
	git.run("git", "tag", version)

	cache := strings.TrimSpace(git.run("go", "env", "GOMODCACHE"))
	t.Cleanup(func() { uncache(t, cache, version) })
	elsewhere := toolShell(t, t.TempDir(),
		"GOBIN="+bin, "GONOPROXY="+module, "GONOSUMDB=*", "GOPROXY=file://"+filepath.Join(cache, "cache", "download"),
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+repo+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"TMPDIR="+t.TempDir(),
	)
	elsewhere.run("go", "install", module+"/scripts/hadome@"+version)

	hadome := filepath.Join(bin, "hadome")
	worksAlone(t, hadome, version)
	assert.Contains(t, elsewhere.run(hadome, "deploy", "--project", "my-project", "--region", "asia-northeast1", "--dry-run"),
		"functions deploy extract", "it deploys its own version from the module cache")
}

// uncache removes the test's version from the module cache, which is read-only.
func uncache(t *testing.T, cache, version string) {
	downloads, err := filepath.Glob(filepath.Join(cache, "cache", "download", module, "@v", version+".*"))
	require.NoError(t, err)
	for _, name := range append(downloads, filepath.Join(cache, module+"@"+version)) {
		_ = filepath.WalkDir(name, func(name string, _ fs.DirEntry, _ error) error { return os.Chmod(name, 0o700) })
		assert.NoError(t, os.RemoveAll(name))
	}
}
