package report

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// maxRows bounds a table on the page. The CSV files have every row.
const maxRows = 100

// A table is rows of cells, each row as long as Head.
type table struct {
	Title, Caption string
	Folded         bool // a detail, which the HTML page shows on request
	Head           []cell
	Rows           [][]cell
	more           int // rows left out
}

// A cell is text that each format must escape, and how to show it.
type cell struct {
	Text    string
	Detail  string          // in small print after the text
	Link    string          // a path or a #fragment that a namer made
	Verdict results.Verdict // colours the text
	Number  bool            // in a heading: the column is set to the right
	Spread  bool            // Detail is an interval, for which every cell of the column leaves room
	Code    bool
	Prose   bool // may wrap, even inside a word
}

func words(texts ...string) []cell {
	cells := make([]cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// numbers returns the headings of numeric columns.
func numbers(texts ...string) []cell {
	cells := words(texts...)
	for i := range cells {
		cells[i].Number = true
	}
	return cells
}

func (t *table) head(cells ...cell) { t.Head = append(t.Head, cells...) }

func (t *table) add(row ...cell) {
	if len(t.Rows) == maxRows {
		t.more++
		return
	}
	t.Rows = append(t.Rows, row)
}

// finished returns the tables that have rows, without their empty columns,
// and with their text made printable.
func finished(tables ...table) []table {
	tables = slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })
	for i := range tables {
		t := &tables[i]
		for column := len(t.Head) - 1; column >= 0; column-- {
			t.finishColumn(column)
		}
		if t.more > 0 {
			t.Caption = joined(" ", t.Caption, fmt.Sprintf("These are the first %d of %s rows.", len(t.Rows), whole(len(t.Rows)+t.more)))
		}
	}
	return tables
}

func (t *table) finishColumn(column int) {
	if !slices.ContainsFunc(t.Rows, func(row []cell) bool { return row[column].Text != "" }) {
		t.Head = slices.Delete(t.Head, column, column+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
		return
	}
	head := &t.Head[column]
	head.Text = printable(head.Text)
	head.Spread = slices.ContainsFunc(t.Rows, func(row []cell) bool { return row[column].Spread })
	for _, row := range t.Rows {
		c := &row[column]
		c.Text, c.Number, c.Spread = printable(c.Text), head.Number, head.Spread
	}
}
