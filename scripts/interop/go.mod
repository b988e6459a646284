// There is no Go here. This file keeps the parent's ./... out of node_modules,
// where some packages ship Go files.
module interop
