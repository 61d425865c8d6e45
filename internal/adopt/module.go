package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/proc"
)

const perfvet = "github.com/perfvet/perfvet"

// A project is the user's module, and where things lie around it. Folders are absolute, with links resolved.
type project struct {
	path  string // the module's
	root  string // the module's folder
	dir   string // the nested module's
	top   string // the repository's, or root if there is none
	clone string // perfvet's
}

func readProject(ctx context.Context, g *gocmd.Go, c Config) (*project, error) {
	if g.GOMOD == "" || g.GOMOD == os.DevNull {
		return nil, errors.New("there is no go.mod here or above; run it in the module that is to be tested")
	}
	root, err := resolve(filepath.Dir(g.GOMOD))
	if err != nil {
		return nil, err
	}
	mod, err := readMod(root)
	if err != nil {
		return nil, err
	}
	p := &project{path: mod.Module.Mod.Path, root: root, dir: filepath.Join(root, c.Folder)}
	if p.path == perfvet {
		return nil, errors.New("this is perfvet's own module; run it in yours")
	}
	if p.top, err = resolve(cmp.Or(git(ctx, root, "rev-parse", "--show-toplevel"), root)); err != nil {
		return nil, err
	}
	if p.clone, err = resolve(c.Clone); err != nil {
		return nil, fmt.Errorf("-from takes the folder of a clone of perfvet: %w", err)
	}
	if mod, err = readMod(p.clone); err != nil {
		return nil, fmt.Errorf("-from takes the folder of a clone of perfvet: %w", err)
	}
	if mod.Module.Mod.Path != perfvet {
		return nil, fmt.Errorf("-from takes the folder of a clone of perfvet, but %s holds %s", c.Clone, mod.Module.Mod.Path)
	}
	return p, nil
}

func resolve(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// git returns git's answer, or "" if it has none: neither folder has to be a repository.
func git(ctx context.Context, dir string, args ...string) string {
	out, err := proc.Command(ctx, dir, nil, "git", args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func readMod(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	mod, err := modfile.Parse(name, text, nil)
	if err == nil && mod.Module == nil {
		return nil, fmt.Errorf("%s names no module", name)
	}
	return mod, err
}

func inWorkspace(gowork string) bool { return gowork != "" && gowork != "off" }

// A nested is the nested module's go.mod and go.sum under way.
type nested struct {
	*modfile.File
	dir       string
	goVersion string
	sums      []byte
}

// writeModule writes a module that builds its parent as the parent builds itself.
// The go command obeys only the main module's replacements, so it repeats them all.
func (p *project) writeModule(out *output, gowork string) error {
	n := &nested{File: new(modfile.File), dir: p.dir}
	err := errors.Join(n.AddModuleStmt(p.path+"/"+filepath.Base(p.dir)), n.use(p.root))
	if err == nil && inWorkspace(gowork) {
		err = n.useWorkspace(gowork)
	}
	if err != nil {
		return err
	}
	if _, err := n.learn(p.clone); err != nil {
		return err
	}
	_, major, _ := module.SplitPathVersion(p.path)
	err = errors.Join(
		n.AddGoStmt(n.goVersion),
		n.AddRequire(p.path, cmp.Or(module.PathMajorPrefix(major), "v0")+".0.0"),
		n.AddRequire(perfvet, "v0.0.0"),
		n.AddReplace(p.path, "", "../", ""),
		n.AddReplace(perfvet, "", p.cloneFrom(p.dir), ""))
	if err != nil {
		return err
	}
	n.Cleanup()
	if inWorkspace(gowork) {
		// The go command refuses a module that the workspace around it does not list.
		work := fmt.Sprintf("// This keeps the module out of the workspace above, which need not know of it.\ngo %s\n\nuse .\n", n.goVersion)
		if err := out.create(filepath.Join(p.dir, "go.work"), []byte(work)); err != nil {
			return err
		}
	}
	if err := out.create(filepath.Join(p.dir, "go.sum"), n.sums); err != nil {
		return err
	}
	return out.create(filepath.Join(p.dir, "go.mod"), modfile.Format(n.Syntax))
}

// cloneFrom returns the clone's path as seen from dir. It is relative if the clone
// lies in the repository or beside it, where a colleague can put theirs too.
func (p *project) cloneFrom(dir string) string {
	inside, err := filepath.Rel(p.top, p.clone)
	near := err == nil && filepath.IsLocal(inside) || filepath.Dir(p.clone) == filepath.Dir(p.top)
	if near || filepath.VolumeName(p.clone) != "" { // a drive letter would mean nothing to the workflow
		return relative(dir, p.clone)
	}
	return p.clone
}

// relative returns the path from one folder to another, as go.mod spells it.
func relative(from, to string) string {
	rel, err := filepath.Rel(from, to)
	if err != nil {
		return filepath.ToSlash(to) // on another drive
	}
	if rel = filepath.ToSlash(rel); !modfile.IsDirectoryPath(rel) {
		return "./" + rel
	}
	return rel
}

// learn reads the module in dir, and takes on its go version and its checksums.
func (n *nested) learn(dir string) (*modfile.File, error) {
	mod, err := readMod(dir)
	if err != nil {
		return nil, err
	}
	if mod.Go != nil && version.Compare("go"+mod.Go.Version, "go"+n.goVersion) > 0 {
		n.goVersion = mod.Go.Version
	}
	sums, err := os.ReadFile(filepath.Join(dir, "go.sum"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	n.sums = append(append(n.sums, sums...), '\n')
	return mod, nil
}

// use takes the module in dir from there, with its replacements, exclusions and settings.
func (n *nested) use(dir string) error {
	mod, err := n.learn(dir)
	if err != nil {
		return err
	}
	errs := []error{n.replace(dir, mod.Replace), n.AddReplace(mod.Module.Mod.Path, "", relative(n.dir, dir), "")}
	for _, x := range mod.Exclude {
		errs = append(errs, n.AddExclude(x.Mod.Path, x.Mod.Version))
	}
	if dir == filepath.Dir(n.dir) {
		for _, setting := range mod.Godebug {
			errs = append(errs, n.AddGodebug(setting.Key, setting.Value))
		}
	}
	return errors.Join(errs...)
}

func (n *nested) useWorkspace(name string) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(name, text, nil)
	if err != nil {
		return err
	}
	base, err := resolve(filepath.Dir(name))
	if err != nil {
		return err
	}
	var errs []error
	for _, member := range work.Use {
		dir := member.Path
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(base, dir)
		}
		errs = append(errs, n.use(dir))
	}
	return errors.Join(append(errs, n.replace(base, work.Replace))...)
}

// replace repeats the replacements of a file in dir.
func (n *nested) replace(dir string, replacements []*modfile.Replace) error {
	var errs []error
	for _, r := range replacements {
		to := r.New.Path
		if modfile.IsDirectoryPath(to) && !filepath.IsAbs(to) {
			to = relative(n.dir, filepath.Join(dir, to))
		}
		errs = append(errs, n.AddReplace(r.Old.Path, r.Old.Version, to, r.New.Version))
	}
	return errors.Join(errs...)
}
