package deploy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

const (
	indexesFile = "firestore.indexes.json"
	// policyFile is the one that the root package embeds.
	policyFile = "deployed.yaml"
)

// Source is the root folder of a copy of Hadome's code.
type Source string

// SourceAt is the source whose root is dir.
func SourceAt(dir string) (Source, error) {
	for _, name := range []string{"go.mod", "function.go", indexesFile, policyFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return "", fmt.Errorf("%s is not the root of a checkout of Hadome: it has no %s", dir, name)
		}
	}
	return Source(dir), nil
}

// FindSource is the checkout that dir is in, or else the module from which this
// program was installed.
func FindSource(ctx context.Context, dir string) (Source, error) {
	for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
		if s, err := SourceAt(dir); err == nil {
			return s, nil
		}
	}
	// Only a module that was downloaded has a sum.
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Sum != "" {
		cmd := goCommand(ctx, os.TempDir(), "list", "-m", "-f={{.Dir}}", build.Main.Path+"@"+build.Main.Version)
		cmd.Env = append(cmd.Env, "GOPROXY=off")
		if out, err := output(cmd); err == nil && len(bytes.TrimSpace(out)) > 0 {
			return SourceAt(string(bytes.TrimSpace(out)))
		}
	}
	return "", errors.New("there is no code to deploy, above this folder or in Go's module cache: " +
		"clone Hadome, and run deploy inside the clone or name it with --source")
}

// Field is a field that is not indexed. With TTL, it says when its document expires.
type Field struct {
	Collection string `json:"collectionGroup"`
	Path       string `json:"fieldPath"`
	TTL        bool   `json:"ttl"`
}

// Fields reads the source's index file. It refuses what no step would set up.
func (s Source) Fields() ([]Field, error) {
	path := filepath.Join(string(s), indexesFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Indexes        []json.RawMessage
		FieldOverrides []struct {
			Field
			Indexes []json.RawMessage
		}
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var fields []Field
	indexes := len(file.Indexes)
	for _, f := range file.FieldOverrides {
		fields, indexes = append(fields, f.Field), indexes+len(f.Indexes)
	}
	if indexes > 0 {
		return nil, fmt.Errorf("%s defines an index, and deploy sets up only exemptions and TTLs", path)
	}
	return fields, nil
}

// Stage fills the empty folder dir with what the functions are built from, and
// nothing else. The policy's text becomes part of their code.
func (s Source) Stage(ctx context.Context, dir string, policyText []byte) error {
	files, err := s.files(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(files, policyFile) {
		return fmt.Errorf("the code in %s does not embed %s, so the policy would not reach the functions", s, policyFile)
	}
	for _, name := range files {
		text, err := os.ReadFile(filepath.Join(string(s), name))
		if err != nil {
			return err
		}
		if name == policyFile {
			text = policyText
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
			return err
		}
	}
	return dropTools(ctx, dir)
}

// files lists, from the root, the module's own files that the root package needs.
func (s Source) files(ctx context.Context) ([]string, error) {
	cmd := goCommand(ctx, string(s), "list", "-mod=readonly", "-deps", "-json=ImportPath,Module,GoFiles,EmbedFiles", ".")
	cmd.Env = append(cmd.Env, "GOOS=linux", "GOARCH=amd64")
	out, err := output(cmd)
	if err != nil {
		return nil, fmt.Errorf("listing the code to deploy with `go list`: %w", err)
	}
	files := []string{"go.mod", "go.sum"}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p struct {
			ImportPath          string
			GoFiles, EmbedFiles []string
			Module              struct {
				Path    string
				Main    bool
				Replace *struct{ Path, Version string }
			}
		}
		if err := packages.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading what `go list` printed: %w", err)
		}
		if r := p.Module.Replace; r != nil && r.Version == "" {
			return nil, fmt.Errorf("go.mod replaces %s with the folder %s, which is not uploaded", p.Module.Path, r.Path)
		}
		if p.Module.Main {
			for _, name := range slices.Concat(p.GoFiles, p.EmbedFiles) {
				files = append(files, filepath.Join(".", strings.TrimPrefix(p.ImportPath, p.Module.Path), name))
			}
		}
	}
	return files, nil
}

// dropTools takes the tools out of go.mod. Their code is not staged, and
// `go mod tidy` would look for it elsewhere.
func dropTools(ctx context.Context, dir string) error {
	out, err := output(goCommand(ctx, dir, "mod", "edit", "-json"))
	if err != nil {
		return err
	}
	var mod struct{ Tool []struct{ Path string } }
	if err := json.Unmarshal(out, &mod); err != nil {
		return err
	}
	edit := []string{"mod", "edit", "-fmt"}
	for _, tool := range mod.Tool {
		edit = append(edit, "-droptool="+tool.Path)
	}
	_, err = output(goCommand(ctx, dir, edit...))
	return err
}

// goCommand sees the module alone, as the build in the cloud will.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=")
	return cmd
}
