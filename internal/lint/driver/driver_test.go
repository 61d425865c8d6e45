package driver

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestErrShowsOnlyTheFirstProblems(t *testing.T) {
	r := Result{Problems: strings.Fields("1 2 3 4 5 6 7"), Unjudged: []string{"a", "b"}}
	assert.EqualError(t, r.Err(), "1\n2\n3\n4\n5\nand 2 more; go vet shows them all\nnot judged: a, b")
}
