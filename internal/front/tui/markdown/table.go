package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

const (
	maxLiveTableRows = 40
	columnGap        = 2
	minColumn        = 8
)

// holdForTable reports whether a line may be part of a table, and if so holds it. One line
// is held at most, unless the second is the rule beneath a table's head.
func (s *Stream) holdForTable(line string) bool {
	if !strings.Contains(line, "|") {
		return false
	}
	if len(s.table) == 1 && strings.Trim(line, "|-: ") != "" {
		s.flushTable()
	}
	s.table = append(s.table, line)
	return true
}

// flushTable renders the lines that are held: as a table, or as prose if there is only one.
func (s *Stream) flushTable() {
	p, lines := s.page, s.table
	s.table = nil
	if len(lines) < 2 {
		for _, line := range lines {
			s.prose(line)
		}
		return
	}
	aligns := cells(lines[1])
	var table [][]string
	var widths []int
	for _, line := range slices.Delete(lines, 1, 2) {
		row := cells(line)
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			parts := strings.Split(inline(p, cell), "<br>")
			for _, part := range parts {
				widths[i] = max(widths[i], ansi.StringWidth(part))
			}
			if table == nil { // it is the head
				p.Bold.Each(parts)
			}
			row[i] = strings.Join(parts, "\n")
		}
		table = append(table, row)
	}
	if !narrow(widths, p.Width-len(s.margin)) {
		s.records(table)
		return
	}
	for i, row := range table {
		s.tableRow(row, widths, aligns)
		if i == 0 {
			rules := make([]string, len(widths))
			for i, width := range widths {
				rules[i] = p.Muted.Render(strings.Repeat("─", width))
			}
			s.tableRow(rules, widths, nil)
		}
	}
}

func cells(line string) []string {
	const escaped = "\x00" // the line is clean, and has none
	line = strings.NewReplacer(`\|`, escaped, "<br/>", "<br>", "<br />", "<br>").Replace(strings.TrimSpace(line))
	line = strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|")
	row := strings.Split(line, "|")
	for i, cell := range row {
		row[i] = strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|")
	}
	return row
}

// narrow takes from the widest columns until all fit, and reports whether they do.
func narrow(widths []int, room int) bool {
	for limit := min(room, slices.Max(widths)); ; limit-- {
		total := -columnGap
		for i := range widths {
			widths[i] = min(widths[i], limit)
			total += widths[i] + columnGap
		}
		if total <= room || limit <= minColumn {
			return total <= room
		}
	}
}

// tableRow renders one row, whose cells wrap within their columns.
func (s *Stream) tableRow(row []string, widths []int, aligns []string) {
	wrapped := make([][]string, len(row))
	height := 0
	for i, cell := range row {
		wrapped[i] = (&theme.Page{Width: widths[i]}).Wrap("", "", cell)
		height = max(height, len(wrapped[i]))
	}
	for y := range height {
		line := s.margin
		for i, cell := range wrapped {
			text := ""
			if y < len(cell) {
				text = cell[y]
			}
			if i < len(aligns) && strings.HasSuffix(aligns[i], ":") {
				spare := widths[i] - ansi.StringWidth(text)
				if aligns[i][0] == ':' { // it is centred
					spare /= 2
				}
				text = theme.Pad("", spare) + text
			}
			line += theme.Pad(text, widths[i]+columnGap)
		}
		s.put(strings.TrimRight(line, " "))
	}
}

// records shows a table that is too wide as a paragraph for each row.
func (s *Stream) records(table [][]string) {
	head := table[0]
	if len(table) == 1 {
		s.put(s.page.Wrap(s.margin, s.margin, strings.Join(head, ", "))...)
	}
	for _, row := range table[1:] {
		for i, cell := range row {
			if i < len(head) {
				cell = head[i] + ": " + cell
			}
			s.put(s.page.Wrap(s.margin, s.margin, cell)...)
		}
		s.gap = true
	}
}
