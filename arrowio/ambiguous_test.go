package arrowio_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/hint"
)

// outcome is what a text should give. Rows has no quotes round keys, and each bad record as a bare "!".
type outcome struct {
	text string
	opts arrowio.ReadOptions
	rows string
	says string // in a note or an error; if empty, there is none
}

func checkOutcomes(t *testing.T, cases []outcome) {
	for _, c := range cases {
		got := readText(t, "-", c.text, c.opts)
		var rows []string
		said := strings.Join(got.notes, "\n")
		for line := range strings.Lines(got.rows) {
			if line[0] == '!' {
				said, line = said+line, "!"
			}
			rows = append(rows, strings.NewReplacer(`{"`, "", `,"`, ",", `":`, ":", "}\n", "").Replace(line))
		}
		if got.err != nil {
			said += got.err.Error()
		}
		assert.Equal(t, c.rows, strings.Join(rows, " "), c.text)
		assert.Contains(t, said, c.says, c.text)
		assert.Equal(t, c.says == "", said == "", "%s: %s", c.text, said)
	}
}

func TestNumbersDressedForPrint(t *testing.T) {
	var inferred arrowio.ReadOptions
	declared := arrowio.ReadOptions{Schema: schemaOf(t, "a:float64")}
	point, comma := declared, declared
	point.CSV.DecimalPoint, comma.CSV.DecimalComma = true, true
	asText := arrowio.ReadOptions{Hints: []arrow.Field{hint.Unparsed("a")}, Columns: []string{"a"}}
	const read, which = `numbers in column "a" have`, "set decimal_comma to true"
	checkOutcomes(t, []outcome{
		{"a\n\"1,234.5\"\n\"2,000\"\n(3)\n4-\n５", inferred, "a:1234.5 a:2000 a:-3 a:-4 a:5", read},
		{"a,b\n\"1,234\",0.5", declared, "a:1234", read},
		{"a,b\n\"1,234,567\",x\n\"1,234\",y", declared, "a:1234567 a:1234", read},
		{"a;b\n1.234,5;x\n2.000;y\n3\u00a0000;z", declared, "a:1234.5 a:2000 a:3000", read},
		{"a\n$12\n-$3.5\n4", inferred, "a:12 a:-3.5 a:4", read},
		{"w_kg,share_pct\n3 kg,12%", inferred, "w_kg:3,share_pct:12", "numbers in columns"},
		{"a;b\n12,5;x\n1.000;x\nmany;x\n1.5;x\n7,25;x", arrowio.ReadOptions{Hints: asText.Hints, Columns: asText.Columns, CSV: comma.CSV},
			`a:"12.5" a:"1000" a:"many" a:"1,5" a:"7.25"`, read},
		{"a\n1.50\n2", asText, `a:"1.50" a:"2"`, ""},

		{"a,b\n\"1,234\",7", declared, "!", which},
		{"a,b\n\"1,234\",7", asText, "!", which},
		{"a,b\n\"1,234\",7", inferred, `a:"1,234",b:7`, "line 2 has a number whose unit or separators"},
		{"a,b\n\"1,234\",7", point, "a:1234", read},
		{"a,b\n\"1,234\",7", comma, "a:1.234", ""},
		{"a,b\n\"12,5\",7", declared, "!", which},
		{"a;b\n5;7\n1.234;7", declared, "", `line 3: column "a": a number like 1,234 or 1.234`},
		{"a;b\n1.234;7", point, "a:1.234", ""},
		{"a;b\n1.234;0.5", declared, "a:1.234", ""},
		{"a;b\n1.234;7", comma, "a:1234", read},
		{"a,b\n1.234,7", declared, "a:1.234", ""},
		{"a;b\n2,5;3.10\n1;beta\n1;rc", declared, "a:2.5 a:1 a:1", "decimal comma"},
		{"a\n$12\n€3", declared, "a:12 !", "a unit or a currency sign"},
		{"a\n3 kg", declared, "!", "a unit or a currency sign"},
		{"w_kg\n3 kg\n500 g", inferred, `w_kg:"3 kg" w_kg:"500 g"`, "line 3 has a number whose unit"},
		{"a\n12%", declared, "!", "12 or for 0.12"},
		{"a,item_ids\n0.5,\"101,102\"", inferred, `a:0.5,item_ids:"101,102"`, ""},
		{"class,v\n1st,1.2.3\n2nd,10.0.0.1", inferred, `class:"1st",v:"1.2.3" class:"2nd",v:"10.0.0.1"`, ""},
		{"a\n1\n2\n3\n#DIV/0!", inferred, `a:"1" a:"2" a:"3" a:"#DIV/0!"`, `column "a" is read as text, since line 5`},
		{`{"id":"1","zip":"02134","a":"1.5"}`, inferred, `id:"1",zip:"02134",a:"1.5"`, `numbers in column "a" are in quotes`},
		{`{"a":"1.5"}`, arrowio.ReadOptions{Hints: fieldsOf(t, "a:float64")}, "a:1.5", ""},
	})
}

func TestDatesInFiles(t *testing.T) {
	var inferred arrowio.ReadOptions
	dayFirst := arrowio.ReadOptions{Dates: arrowio.DateOptions{Order: arrowio.DayFirst}}
	unparsed := []arrow.Field{hint.Unparsed("d")}
	east := arrowio.ReadOptions{Dates: arrowio.DateOptions{Zone: time.FixedZone("", 7200)}}
	checkOutcomes(t, []outcome{
		{"d\n3 Apr 2020\n2020/4/4", inferred, `d:"2020-04-03" d:"2020-04-04"`, ""},
		{"d\n03/04/2020\n31/01/2020", inferred, `d:"03/04/2020" d:"31/01/2020"`, "because of line 2: a date like 03/04/2020"},
		{"d\n03/04/2020", arrowio.ReadOptions{Hints: fieldsOf(t, "d:timestamp")}, `d:"03/04/2020"`, ""},
		{"d\n03/04/2020", arrowio.ReadOptions{Types: fieldsOf(t, "d:date")}, "!", "set date_order"},
		{"d;x\n03.04.2020;1,5", dayFirst, `d:"2020-04-03",x:1.5`, "decimal comma"},
		{"d\n3 Apr 2020", arrowio.ReadOptions{Hints: unparsed}, `d:"3 Apr 2020"`, ""},
		{"d\n03/04/2020", arrowio.ReadOptions{Hints: unparsed, Dates: dayFirst.Dates}, `d:"2020-04-03"`, ""},
		{"d\n1/31/2020", dayFirst, `d:"1/31/2020"`, "the other way round"},
		{`{"d":"03/04/2020"}`, dayFirst, `d:"2020-04-03"`, ""},
		{`{"d":"3 Apr 2020"}`, inferred, `d:"3 Apr 2020"`, ""},
		{"d,at\n2020-04-03,2020-04-03 09:30", east, `d:"2020-04-03",at:"2020-04-03T07:30:00Z"`, ""},
		{string(write(t, "x.arrows", columnOf(t, &arrow.TimestampType{}, "[36000]"))), east, `v:"1970-01-01T08:00:00Z"`, ""},
		{"ship_date,salary\n45292,45292", inferred, "ship_date:45292,salary:45292", `"ship_date" has numbers that look like`},
		{"d\n1", arrowio.ReadOptions{Dates: arrowio.DateOptions{Order: "ydm"}}, "", "unknown date order"},
	})
}

func TestRowsThatOnlyLookLikeNoData(t *testing.T) {
	var inferred arrowio.ReadOptions
	checkOutcomes(t, []outcome{
		{"a,b\nEsso,1\nShell,2\nTotal,7", inferred, `a:"Esso",b:1 a:"Shell",b:2 a:"Total",b:7`, ""},
		{"a,b\nEsso,1\nTotal,1", inferred, `a:"Esso",b:1 a:"Total",b:1`, ""},
		{"a,b\nx,1\ny,2\nTotal,3\nz,4", inferred, `a:"x",b:1 a:"y",b:2 a:"Total",b:3 a:"z",b:4`, ""},
		{"id,b\n1,1\n2,2\nTotal,3", inferred, "id:1,b:1 id:2,b:2", "line 4 is skipped"},
		{"a,b\n,-\nx,-\ny,2\nz,3", inferred, `a:null,b:"-" a:"x",b:"-" a:"y",b:"2" a:"z",b:"3"`, ""},
		{"a,b\nm,\ns,1\nl,2", inferred, `a:"m",b:null a:"s",b:1 a:"l",b:2`, ""},
		{"\"a\",\"b\"\n\"\",\"1\"", inferred, "a:null,b:1", ""},
		{"\"a\",\"b\"\n\"\",1", inferred, `a:"",b:1`, ""},
		{"// c\r{\"a\":1}\r", arrowio.ReadOptions{Format: arrowio.JSON}, "", "line 1: byte 0: invalid JSON: a comment"},
		{"#,b\n1,2", inferred, "#:1,b:2", ""},
		{"{\"a\":1}\n//x\"}\n", inferred, "a:1 !", "a comment"},
	})

	var long string
	for rows, all := range map[int]bool{9_998: false, 10_001: false, 10_002: true} { // the first fills the sample exactly
		long = "a,b\n" + strings.Repeat("x,1\n", rows) + "Total,7\n"
		got := read(t, strings.NewReader(long), "-", arrowio.ReadOptions{InferFromAll: all})
		assert.True(t, strings.Contains(got.rows, fmt.Sprintf("}\n! %d `Total,7`: byte 0: the last row looks like a row of totals", rows+2)), rows)
	}
	got := read(t, strings.NewReader(strings.Replace(long, "x", "Total", 1)), "-", arrowio.ReadOptions{})
	assert.Equal(t, strings.Count(long, "\n")-1, strings.Count(got.rows, "}\n"), "a name that earlier rows have is no label")
}

func TestInferringFromAllRecords(t *testing.T) {
	const header, early = "whole,fraction,text,late,marked,zip,day,user_id\n", "1,1,1,,1,90210,2024-01-31,1\n"
	const last = "NA,1.5,x,2.5,?,02134,2024-01-31 09:30,a1\n"
	text := "# title\n" + header + strings.Repeat(early, 10_001) + last
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := io.WriteString(zipper, inUTF16("\ufeff"+text, false))
	require.NoError(t, errors.Join(err, zipper.Close()))

	for _, src := range []io.Reader{
		strings.NewReader("\ufeff" + text), bytes.NewReader(zipped.Bytes()), io.MultiReader(bytes.NewReader(zipped.Bytes())),
	} {
		got := read(t, src, "-", arrowio.ReadOptions{InferFromAll: true})
		require.NoError(t, got.err)
		assert.Equal(t, "whole:int64 fraction:float64 text:string late:float64 marked:int64 zip:string day:timestamp[us] user_id:string", got.schema)
		assert.Equal(t, 10_002, strings.Count(got.rows, "}\n"))
		assert.Equal(t, `{"whole":null,"fraction":1.5,"text":"x","late":2.5,"marked":null,"zip":"02134","day":"2024-01-31T09:30:00","user_id":"a1"}`,
			strings.Split(got.rows, "\n")[10_001])
		assert.Contains(t, strings.Join(got.notes, ""), `column "text" is read as text, since line 10004`)
	}
}
