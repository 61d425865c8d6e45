//go:build !goexperiment.jsonv2

package examples

// readsFields is the function in which package json works out a struct's fields.
const readsFields = "encoding/json.typeFields"
