package fault

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPackageSupportsTests(t *testing.T) {
	for p, want := range map[Package]bool{
		{"example.com/owner/shop/shoptest", "shoptest"}:            true,
		{"example.com/owner/shop/test/integration", "integration"}: true,
		{"example.com/owner/shop/integration", "integration"}:      false,
		{"example.com/owner/test/cart", "cart"}:                    false,
		{"test/cart", "cart"}:                                      false,
	} {
		assert.Equal(t, want, p.SupportsTests(), p.Path)
	}
}
