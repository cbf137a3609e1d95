package operators

import (
	"context"
	"errors"
	"sync"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

var followFields = []pipeline.Field{
	{Name: "follow", Type: pipeline.TypeBool,
		Doc: "Whether to swap to new models while the job runs. Unset, a store is followed, and a file is if the input never ends."},
	{Name: "fallback", Type: pipeline.TypeInputFile,
		Doc: "A model file to score with until the store gives a model. `features`, `rounds` and the like then describe this file."},
	{Name: "types", Type: pipeline.TypeSchema,
		Doc: "The [types of results](store.md#before-the-first-model), such as `{prediction: list<float64>, label: string}`, " +
			"for a store whose models planning cannot see."},
}

// scoreOperator is a running score node. Its followers fill the slots, and its processors use what is in them.
type scoreOperator struct {
	*scoring
	servingSlot, canarySlot, shadowSlot slot

	from      *store.Store // or nil
	stop      context.CancelFunc
	followers sync.WaitGroup
}

func (s *scoring) open(ctx context.Context) (pipeline.Operator, error) {
	o, log := &scoreOperator{scoring: s}, s.cfg.Env().Logger
	o.servingSlot.log, o.canarySlot.log, o.shadowSlot.log = log, log.With("role", canarySetting), log.With("role", shadowSetting)
	report := observe.From(ctx)
	if o.servingSlot.report = report.Role(observe.Serving, 0); s.canary != nil {
		o.canarySlot.report = report.Role(observe.Canary, s.canary.fraction)
	}
	if s.shadow != nil {
		o.shadowSlot.report = report.Role(observe.Shadow, s.shadow.fraction)
	}
	var following context.Context
	following, o.stop = context.WithCancel(context.Background())
	if err := o.fillSlots(ctx, following); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	o.setOpen(true)
	return o, nil
}

func (o *scoreOperator) setOpen(isOpen bool) {
	for _, s := range []*slot{&o.servingSlot, &o.canarySlot, &o.shadowSlot} {
		s.setOpen(isOpen)
	}
}

func (o *scoreOperator) follows(unset bool) bool {
	if o.cfg.IsSet("follow") {
		return o.cfg.Bool("follow")
	}
	return unset
}

func (o *scoreOperator) fillSlots(ctx, following context.Context) (err error) {
	var challengers []*slot
	fromFile := func(into *slot, bound *boundModel, setting modelSetting, followed bool) error {
		m, err := o.run(bound, setting.origin(setting.File, setting.stamp))
		if into.replace(m); err == nil && followed && setting.stamp != nil && o.follows(o.in.Unbounded) {
			o.followers.Go(func() { o.followFile(following, setting, into) })
		}
		return err
	}
	if o.first != nil {
		err = fromFile(&o.servingSlot, o.first, o.main, o.store.location == "")
	}
	for into, t := range map[*slot]*trial{&o.canarySlot: o.canary, &o.shadowSlot: o.shadow} {
		switch {
		case t == nil:
		case t.first == nil:
			challengers = append(challengers, into)
		default:
			err = errors.Join(err, fromFile(into, t.first, t.setting, true))
		}
	}
	if err != nil || o.store.location == "" {
		return err
	}
	if o.from, err = o.store.open(); err != nil {
		return err
	}
	f := &storeFollower{scoring: o.scoring, from: o.from, serving: &o.servingSlot, challengers: challengers, failures: map[*slot]failure{}}
	if err := f.begin(ctx); err != nil || !o.follows(true) {
		return err
	}
	o.followers.Go(func() {
		o.from.Watch(following, o.store.poll, func(state store.State, err error) bool { return f.see(following, state, err) })
	})
	return nil
}

func (o *scoreOperator) Close() error {
	o.stop()
	o.followers.Wait()
	o.setOpen(false)
	serving := o.servingSlot.replace(nil)
	if serving != nil {
		serving.gaps.finish()
	}
	err := errors.Join(serving.release(), o.canarySlot.replace(nil).release(), o.shadowSlot.replace(nil).release())
	if o.from != nil {
		err = errors.Join(err, o.from.Close())
	}
	return err
}
