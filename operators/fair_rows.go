package operators

import "github.com/windrowml/windrow/pipeline"

// checkFairRows refuses an input that would mislead a node which learns from its rows, or measures them.
func checkFairRows(cfg *pipeline.Config, in pipeline.Input) error {
	if cfg.KeepsState() && in.Reread != "" {
		return cfg.Errorf("store", "node %q is read again in each run, so its rows would be counted anew at each restart; "+
			"give it a job of its own", in.Reread)
	}
	for _, join := range in.Upstream("join_labels") {
		if join.String("default") != "" && !join.IsSet("hold") {
			return cfg.Errorf("label", "node %q passes on a labelled event at once and one with the default only at its limit, "+
				`so the labels would come out of proportion; give it "hold: true", or "hold: false" to accept that`, join.Node())
		}
	}
	return nil
}
