package model_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model"
)

func TestBindFindsColumns(t *testing.T) {
	for _, c := range []struct {
		name, features, columns, list string
		want                          []int
		err                           string
	}{
		{name: "by name", features: "a,b", columns: "id,b,a", want: []int{2, 1}},
		{name: "no names", features: ",", columns: "f1,f0", want: []int{1, 0}},
		{name: "no names, LightGBM's columns", features: ",", columns: "Column_1,Column_0", want: []int{1, 0}},
		{name: "LightGBM's names", features: "Column_0,Column_1", columns: "f1,f0", want: []int{1, 0}},
		{name: "own name first", features: "Column_0", columns: "f0,Column_0", want: []int{1}},
		{name: "list", features: ",", columns: "a,b,f0,f1", list: "b,a", want: []int{1, 0}},
		{name: "list renames", features: "a,b", columns: "c,a", list: "a,c", want: []int{1, 0}},
		{name: "spaces", features: "a_b_c", columns: "id,a b_c", want: []int{1}},
		{name: "exact before spaces", features: "a_b", columns: "a b,a_b", want: []int{1}},

		{name: "typo", features: "amount", columns: "amout", err: `no column "amount", which the model needs; did you mean "amout"?`},
		{name: "another feature's column", features: "a b,a_b", columns: "a b", err: `no column "a_b"`},
		{name: "no hint of another feature", features: "item1,item2,z", columns: "item1", err: `"item2", which the model needs; no column "z"`},
		{name: "wrong separator", features: "amount", columns: "amount hour country", err: `other columns are ["amount hour country"]`},
		{name: "many missing", features: "a,b,c,d,e,f,g", columns: "other", err: `"e", which the model needs; and more`},
		{name: "no names and no list", features: ",", columns: "a,b", err: `no column "f0"; the model has no feature names`},
		{name: "short list", features: ",", columns: "a,b", list: "a", err: "lists 1 columns, but the model has 2"},
		{name: "typo in list", features: "", columns: "amount,f0", list: "amout", err: `did you mean "amount"?`},
		{name: "list out of order", features: "a,b", columns: "a,b", list: "b,a", err: `"b" in place 1, but the model has it in place 2`},
		{name: "twice", features: "a", columns: "a,a", err: "2 columns match"},
		{name: "twice with spaces", features: "a_b_c", columns: "a b_c,a_b c", err: "2 columns match"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var features []boost.Feature
			for name := range strings.SplitSeq(c.features, ",") {
				features = append(features, boost.Feature{Name: name})
			}
			var fields []arrow.Field
			for name := range strings.SplitSeq(c.columns, ",") {
				fields = append(fields, arrow.Field{Name: name, Type: float64Type})
			}
			options := model.Options{Features: strings.FieldsFunc(c.list, func(r rune) bool { return r == ',' })}
			binding, err := stumps(t, boost.Spec{}, features...).Bind(arrow.NewSchema(fields, nil), options)
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.want, binding.Columns())
		})
	}
}

func TestBindRefusesWrongTypes(t *testing.T) {
	for _, c := range []struct {
		names []string
		kind  arrow.DataType
		want  string
	}{
		{nil, stringType, `column "x" has type string, but the model needs a number`},
		{nil, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: stringType}, "needs a number"},
		{nil, arrow.FixedWidthTypes.Timestamp_ms, "needs a number"},
		{nil, arrow.ListOf(float64Type), "needs a number"},
		{[]string{"A", "B"}, arrow.PrimitiveTypes.Int64, `has type int64, but the model needs category names, such as "A"`},
		{[]string{"1"}, arrow.FixedWidthTypes.Date32, "needs category names"},
		{[]string{"1", "01"}, float64Type, `needs a string to tell its categories "1" and "01" apart`},
	} {
		m := stumps(t, boost.Spec{}, boost.Feature{Name: "x", Categories: c.names})
		_, err := m.Bind(arrow.NewSchema([]arrow.Field{{Name: "x", Type: c.kind}}, nil), model.Options{})
		require.ErrorContains(t, err, c.want)
	}
}

func TestBindChecksOutputs(t *testing.T) {
	m := stumps(t, boost.Spec{Info: boost.Info{Objective: "poisson"}}, boost.Feature{Name: "x"})
	for want, outputs := range map[string][]model.Output{
		`did you mean "margin"?`: {"margins"},
		"twice":                  {model.Margin, model.Margin},
		"objective is poisson":   {model.Label},
	} {
		_, err := m.Bind(arrow.NewSchema(m.Inputs(), nil), model.Options{Outputs: outputs})
		require.ErrorContains(t, err, want)
	}
}

func TestInputs(t *testing.T) {
	m := stumps(t, boost.Spec{}, boost.Feature{}, boost.Feature{Categories: []string{"7"}})
	want := []arrow.Field{{Name: "f0", Type: float64Type, Nullable: true}, {Name: "f1", Type: stringType, Nullable: true}}
	require.Equal(t, want, m.Inputs())
}
