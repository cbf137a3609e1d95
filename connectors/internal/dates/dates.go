// Package dates declares the settings with which every source reads dates and times.
package dates

import (
	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/pipeline"
)

// Fields declares date_order and time_zone.
func Fields() []pipeline.Field {
	return []pipeline.Field{
		{Name: "date_order", Type: pipeline.TypeString, Choices: []string{string(arrowio.DayFirst), string(arrowio.MonthFirst)},
			Doc: "Whether a date like 03/04/2020 has the day or the month first. Without it, no such text is read as a date."},
		{Name: "time_zone", Type: pipeline.TypeString,
			Doc: "The zone of times that have no offset, such as `Europe/Paris` or `+05:30`. By default, UTC."},
	}
}

// Options reads the settings of Fields.
func Options(cfg *pipeline.Config) (options arrowio.DateOptions, err error) {
	options.Order = arrowio.DateOrder(cfg.String("date_order"))
	if name := cfg.String("time_zone"); name != "" {
		if options.Zone, err = scalar.LoadZone(name); err != nil {
			return options, cfg.Errorf("time_zone", "%w", err)
		}
	}
	return options, nil
}
