// Package symtab reads the table of functions and lines that every Go binary
// holds, even a stripped one.
package symtab

import (
	"debug/elf"
	"debug/gosym"
	"debug/macho"
	"debug/pe"
	"errors"
	"fmt"
	"os"
	"slices"
	"sort"
)

// A Table describes the Go code of one binary. It is for one goroutine at a time.
type Table struct {
	table   *gosym.Table
	located map[uint64]Place // finding a line means reading its function's table from the start
}

// A Place is where an instruction comes from. For inlined code, File and Line
// are those of the inlined function, and Function is the one that holds it.
type Place struct {
	Function string
	File     string
	Line     int
}

// A Func is a compiled function. Its place is that of its first instruction.
type Func struct {
	Place
	Size int // in bytes, without padding
}

// Read reads the table of the named binary. On Windows it must have been linked without -s.
func Read(name string) (*Table, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, text, err := find(f)
	if err != nil {
		return nil, fmt.Errorf("reading the functions of %s: %w", name, err)
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, text))
	if err != nil || len(table.Funcs) == 0 {
		return nil, fmt.Errorf("reading the functions of %s: %w", name, errors.Join(errNoTable, err))
	}
	return &Table{table, map[uint64]Place{}}, nil
}

// Locate returns the place of an instruction, given its address in an ELF
// binary. ok is false if it is not Go code.
func (t *Table) Locate(address uint64) (p Place, ok bool) {
	if p, ok = t.located[address]; ok {
		return p, true
	}
	file, line, fn := t.table.PCToLine(address)
	if fn == nil {
		return Place{}, false
	}
	t.located[address] = Place{fn.Name, file, max(line, 0)}
	return t.located[address], true
}

// Funcs returns every function, in the order of the binary.
func (t *Table) Funcs() []Func {
	funcs := make([]Func, len(t.table.Funcs))
	for i, fn := range t.table.Funcs {
		funcs[i].Place, _ = t.Locate(fn.Entry)
		// The padding up to the next function has no line. Alignment is at most this.
		const padding = 64
		from := max(0, int(fn.End-fn.Entry)-padding)
		funcs[i].Size = from + sort.Search(int(fn.End-fn.Entry)-from, func(offset int) bool {
			_, line, _ := t.table.PCToLine(fn.Entry + uint64(from+offset))
			return line < 0
		})
	}
	return funcs
}

var errNoTable = errors.New("it has no table of Go functions")

// find returns the table, and the address that its offsets count from.
func find(f *os.File) (data []byte, text uint64, err error) {
	if file, err := elf.NewFile(f); err == nil {
		return findELF(file)
	}
	if file, err := macho.NewFile(f); err == nil && file.Section("__gopclntab") != nil {
		data, err = file.Section("__gopclntab").Data()
		return data, 0, err
	}
	file, err := pe.NewFile(f)
	if err != nil {
		return nil, 0, errNoTable
	}
	i := slices.IndexFunc(file.Symbols, func(s *pe.Symbol) bool { return s.Name == "runtime.pclntab" })
	if i < 0 {
		return nil, 0, errNoTable
	}
	if data, err = file.Sections[file.Symbols[i].SectionNumber-1].Data(); err != nil {
		return nil, 0, err
	}
	return data[file.Symbols[i].Value:], 0, nil
}

func findELF(file *elf.File) (data []byte, text uint64, err error) {
	table, code := file.Section(".gopclntab"), file.Section(".text")
	if table == nil || code == nil {
		return nil, 0, errNoTable
	}
	if data, err = table.Data(); err != nil {
		return nil, 0, err
	}
	// Under cgo, C code comes before Go's. The runtime keeps where Go's starts in
	// the table's header up to Go 1.25, and since then in its moduledata alone.
	holder, word := data, 3
	if module := file.Section(".go.module"); module != nil {
		word = 22
		if holder, err = module.Data(); err != nil {
			return nil, 0, err
		}
	}
	if file.Class == elf.ELFCLASS64 && len(holder) >= 8*(word+1) {
		if start := file.ByteOrder.Uint64(holder[8*word:]); start-code.Addr < code.Size {
			return data, start, nil
		}
	}
	return data, code.Addr, nil
}
