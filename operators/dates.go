package operators

import (
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/operators/internal/cast"
	"github.com/windrowml/windrow/pipeline"
)

// dateFields are the settings of a node that reads dates and times from text.
var dateFields = []pipeline.Field{
	{Name: "date_order", Type: pipeline.TypeString, Choices: []string{scalar.DayFirst.String(), scalar.MonthFirst.String()},
		Doc: "Whether text like 03/04/2020 has the day or the month first. Without it, such text is unparsable."},
	{Name: "time_zone", Type: pipeline.TypeString,
		Doc: "The zone of times that have no offset, and in which a time falls on a day, such as `Europe/Paris`. By default, UTC."},
}

func readDates(cfg *pipeline.Config) (options cast.Options, err error) {
	if options.DateOrder, err = scalar.ParseOrder(cfg.String("date_order")); err != nil {
		return options, cfg.Errorf("date_order", "%w", err)
	}
	if options.Zone, err = scalar.LoadZone(cfg.String("time_zone")); err != nil {
		return options, cfg.Errorf("time_zone", "%w", err)
	}
	return options, nil
}
