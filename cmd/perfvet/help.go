package main

import (
	"fmt"
	"io"
	"strings"
)

func (c *command) help(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "usage: %s\n\n%s\n\nFlags:\n", c.usage(), strings.TrimSpace(c.doc))
	fs, _ := c.flags()
	fs.SetOutput(&b)
	fs.PrintDefaults()
	_, err := io.WriteString(w, b.String())
	return err
}
