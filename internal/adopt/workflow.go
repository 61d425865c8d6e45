package adopt

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

//go:embed workflow.yml.tmpl
var workflowText string

var workflowTemplate = template.Must(template.New("").Delims("<<", ">>").Funcs(template.FuncMap{"quote": quote}).Parse(workflowText))

// A workflow is what the template needs. Folders are relative to the top of the repository.
type workflow struct {
	Name         string
	Branch       string // the default one
	Root, Nested string // the modules' folders
	Clone        string // where the nested module looks for perfvet
	URL, Commit  string // of perfvet, or ""
}

// quote returns text as a YAML string.
func quote(text string) (string, error) {
	if strings.Contains(text, "${{") {
		return "", fmt.Errorf("a workflow would take %q for an expression", text)
	}
	return strconv.Quote(text), nil
}

func (w workflow) text() ([]byte, error) {
	var b bytes.Buffer
	err := workflowTemplate.Execute(&b, w)
	return b.Bytes(), err
}

// writeWorkflow writes the workflow under a name that is free. It reports
// whether that has to fetch perfvet and does not know from where.
func (p *project) writeWorkflow(ctx context.Context, out *output) (noURL bool, _ error) {
	w := workflow{
		Name: "perfvet",
		Branch: cmp.Or(
			strings.TrimPrefix(git(ctx, p.top, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"), "origin/"),
			git(ctx, p.top, "branch", "--show-current"),
			"main"),
		Root:   path.Clean(relative(p.top, p.root)),
		Nested: path.Clean(relative(p.top, p.dir)),
		Clone:  p.cloneFrom(p.top),
	}
	// A copy without a repository of its own would answer for the one around it.
	_, err := os.Lstat(filepath.Join(p.clone, ".git"))
	if err == nil {
		w.URL = publicURL(git(ctx, p.clone, "remote", "get-url", "origin"))
		w.Commit = git(ctx, p.clone, "rev-parse", "HEAD")
	}
	file := func() string { return filepath.Join(p.top, ".github", "workflows", w.Name+".yml") }
	for n := 2; exists(file()); n++ {
		w.Name = fmt.Sprint("perfvet-", n)
	}
	text, err := w.text()
	if err != nil {
		return false, err
	}
	return w.URL == "" && !filepath.IsLocal(w.Clone), out.create(file(), text)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

var scpLike = regexp.MustCompile(`^[^/@]+@([^/:]+):`)

// publicURL returns a git remote as an https address without credentials, or ""
// if it is no address that a runner could reach.
func publicURL(remote string) string {
	u, err := url.Parse(scpLike.ReplaceAllString(remote, "ssh://$1/"))
	switch {
	case err != nil || u.Host == "":
		return ""
	case u.Scheme == "ssh":
		u.Scheme, u.Host = "https", u.Hostname()
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
