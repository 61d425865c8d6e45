package report

import (
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"sync"
)

//go:embed page.html page.css
var assets embed.FS

// pageTemplate is parsed on first use, since go vet starts this program once a package.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(assets, "page.html", "page.css"))
})

func (p *page) writeHTML(w io.Writer) error { return pageTemplate().Execute(w, p) }

// Source returns the image as an attribute, so that the page needs no other file.
func (f *figure) Source() (template.HTMLAttr, error) {
	png, err := f.png()
	return template.HTMLAttr(`src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(png) + `"`), err
}
