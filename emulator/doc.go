// Package emulator holds the end-to-end tests. They call the functions over HTTP,
// on the local stack of internal/emulator, with a clock that only the test moves.
package emulator
