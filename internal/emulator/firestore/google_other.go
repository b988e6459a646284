//go:build !linux

package firestore

import "os/exec"

// dieWithParent does nothing where os/exec cannot tie a child to its parent.
func dieWithParent(*exec.Cmd) {}
