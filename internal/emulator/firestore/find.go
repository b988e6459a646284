package firestore

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// ErrNoGoogle means that Google's emulator, or Java to run it, is not installed.
var ErrNoGoogle = errors.New("cannot find Google's Firestore emulator")

const jarVariable = "HADOME_FIRESTORE_JAR"

func findGoogle() (java, jar string, err error) {
	if jar, err = findJar(); err != nil {
		return "", "", err
	}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		if java, err = exec.LookPath(filepath.Join(home, "bin", "java")); err == nil {
			return java, jar, nil
		}
	}
	if java, err = exec.LookPath("java"); err != nil {
		return "", "", fmt.Errorf("%w: it needs Java; install it and put java on PATH, or set JAVA_HOME", ErrNoGoogle)
	}
	return java, jar, nil
}

func findJar() (string, error) {
	if jar := os.Getenv(jarVariable); jar != "" {
		if _, err := os.Stat(jar); err != nil {
			return "", fmt.Errorf("%w: %s: %w", ErrNoGoogle, jarVariable, err)
		}
		return jar, nil
	}
	if jar := newest(append(sdkJars(), firebaseJars()...)); jar != "" {
		return jar, nil
	}
	return "", fmt.Errorf("%w: run `gcloud components install cloud-firestore-emulator` or "+
		"`firebase setup:emulators:firestore`, or set %s to its jar", ErrNoGoogle, jarVariable)
}

// sdkJars looks in the Google Cloud SDK, whose root is above bin/gcloud.
func sdkJars() []string {
	gcloud, err := exec.LookPath("gcloud")
	if err != nil {
		return nil
	}
	if gcloud, err = filepath.EvalSymlinks(gcloud); err != nil {
		return nil
	}
	root := filepath.Dir(filepath.Dir(gcloud))
	return []string{filepath.Join(root, "platform", "cloud-firestore-emulator", "cloud-firestore-emulator.jar")}
}

// firebaseJars looks in the cache of firebase-tools.
func firebaseJars() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	jars, _ := filepath.Glob(filepath.Join(home, ".cache", "firebase", "emulators", "cloud-firestore-emulator*.jar"))
	return jars
}

// newest returns the most recently modified of the files that exist, or "".
func newest(files []string) string {
	var found string
	var latest time.Time
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(latest) {
			found, latest = file, info.ModTime()
		}
	}
	return found
}
