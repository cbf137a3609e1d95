package featurizer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/step"
)

var dateKind = &step.Kind{
	Name: "date", Doc: "Parts of a date and time.",
	Reads: step.Times,
	Settings: []step.Setting{
		{Name: "parts", List: true, Choices: partNames(false), Default: "year month day weekday hour",
			Doc: "A feature for each. If only `cyclic` is set, there are none."},
		{Name: "cyclic", List: true, Choices: partNames(true), Doc: "For each, the sine and the cosine of 2π × value / period."},
		{Name: "time_zone", Default: "UTC", Doc: "Whose clocks to read: a name like Europe/Paris, or an offset like +05:30."},
		{Name: "date_order", Choices: []string{"dmy", "mdy"}, Doc: "How to read 03/04/2020, in place of the recipe's `date_order`."},
		{Name: "epoch_unit", Choices: EpochUnits, Doc: "Numbers count this unit from 1970. Otherwise they are dates like 20200403."},
	},
	Check: func(s step.Settings) error {
		_, err := newDate(s).Prepare()
		return err
	},
	Fit: fitDate,
	New: func() step.Step { return &date{} },
}

type date struct {
	Parts     []string `json:"parts,omitempty"`
	Cyclic    []string `json:"cyclic,omitempty"`
	TimeZone  string   `json:"time_zone"`
	DateOrder string   `json:"date_order,omitempty"`
	EpochUnit string   `json:"epoch_unit,omitempty"`

	clock         Clock
	plain, cyclic []part
}

func newDate(s step.Settings) *date {
	d := &date{Cyclic: s.Strings("cyclic"), TimeZone: s.String("time_zone"), DateOrder: s.String("date_order"), EpochUnit: s.String("epoch_unit")}
	if s.Has("parts") || !s.Has("cyclic") {
		d.Parts = s.Strings("parts")
	}
	return d
}

// fitDate learns nothing, but this is the last moment at which a person can be asked for the order.
func fitDate(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
	d := newDate(s)
	if _, err := d.Prepare(); err != nil {
		return nil, err
	}
	for row := range in.Rows() {
		if _, err := d.clock.Read(in, row); LacksOrder(err) {
			return nil, fmt.Errorf("row %d: %w", row+1, err)
		}
	}
	return d, nil
}

func (d *date) Prepare() (shape step.Shape, err error) {
	var problems [4]error
	d.clock.Zone, problems[0] = scalar.LoadZone(d.TimeZone)
	d.clock.Order, problems[1] = scalar.ParseOrder(d.DateOrder)
	d.plain, problems[2] = findParts(d.Parts, false)
	d.cyclic, problems[3] = findParts(d.Cyclic, true)
	if d.clock.Unit = slices.Index(EpochUnits, d.EpochUnit); d.clock.Unit < 0 && d.EpochUnit != "" {
		return shape, fmt.Errorf("unknown epoch unit %.40q", d.EpochUnit)
	}
	names := slices.Clone(d.Parts)
	for _, name := range d.Cyclic {
		names = append(names, name+"_sin", name+"_cos")
	}
	if len(names) == 0 {
		return shape, errors.New("no parts are listed")
	}
	return step.Shape{Width: len(names), Name: func(input string, i int) string { return input + "_" + names[i] }}, errors.Join(problems[:]...)
}

func findParts(names []string, cyclic bool) (found []part, err error) {
	for i, name := range names {
		at := slices.IndexFunc(parts, func(p part) bool { return p.name == name && (!cyclic || p.period != nil) })
		if at < 0 {
			return nil, fmt.Errorf("unknown part %.40q", name)
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("%s is listed twice", name)
		}
		found = append(found, parts[at])
	}
	return found, nil
}

func (d *date) NewApply() step.Apply {
	return func(in *step.Column, out *step.Output) {
		waves := out.Dense[len(d.plain):]
		for row := range in.Rows() {
			t, err := d.clock.Read(in, row)
			if err != nil {
				if !errors.Is(err, ErrNoValue) {
					in.Mark(row, step.Unparsable)
				}
				if LacksOrder(err) {
					in.Mark(row, step.NeedsOrder)
				}
				for _, values := range out.Dense {
					values[row] = math.NaN()
				}
				continue
			}
			for i, p := range d.plain {
				out.Dense[i][row] = p.of(t)
			}
			for i, p := range d.cyclic {
				waves[2*i][row], waves[2*i+1][row] = math.Sincos(2 * math.Pi * p.of(t) / float64(p.period(t)))
			}
		}
	}
}
