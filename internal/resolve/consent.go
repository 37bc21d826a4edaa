package resolve

import (
	"cmp"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// choices are what Claude Code's settings say about project servers, merged.
type choices struct {
	approved   map[string][]*config.Settings
	rejected   map[string]*config.Settings // one that approve cannot lift, if there is such a one
	approveAll *config.Settings            // the file that says yes, if the strongest does
	offeredAll *config.Settings            // one that says yes and does not count
}

func newChoices(all []*config.Settings) choices {
	c := choices{approved: map[string][]*config.Settings{}, rejected: map[string]*config.Settings{}}
	for _, settings := range all {
		for _, name := range settings.Approved {
			c.approved[name] = append(c.approved[name], settings)
		}
		for _, name := range settings.Rejected {
			if c.rejected[name] == nil || settings.Scope != config.Local {
				c.rejected[name] = settings
			}
		}
		switch {
		case settings.ApproveAll == nil:
		case !*settings.ApproveAll:
			c.approveAll = nil
		case settings.OnlyRestricts:
			c.offeredAll = settings
		default:
			c.approveAll = settings
		}
	}
	return c
}

// consentTo says whether the user has agreed to a definition. Only a project's need it.
func (r *resolver) consentTo(d *config.Definition) Candidate {
	c := Candidate{Definition: d, Verdict: Allowed}
	if d.Scope != config.Project {
		return c
	}
	approve := askUser + text.Command("approve", d.Name)
	if by := r.choices.rejected[d.Name]; by != nil {
		c.Verdict, c.Reason, c.Hint = Rejected, "by "+config.RejectedKey+" in "+by.File, approve
		if c.Firm = by.Scope != config.Local; c.Firm {
			c.Hint = "ask the user to take the name out of that list"
		}
		return c
	}
	digest := consent.Digest(d.Raw)
	byName, obstacle := r.approvalByName(d.Name, digest)
	switch approved := r.record.Approved[d.File][d.Name]; {
	case approved == digest:
		c.Reason = "approved with patchbay approve"
	case byName != nil:
		c.Reason = "approved by " + config.ApprovedKey + " in " + byName.File
	case r.choices.approveAll != nil:
		c.Reason = "approved by " + config.ApproveAllKey + " in " + r.choices.approveAll.File
	case r.Selection.ApproveProjectServers:
		c.Reason = "approved for this run by --approve-project-servers"
	case approved != "":
		c.Verdict, c.Reason, c.Hint = Pending, "its entry has changed since it was approved", approve
	default:
		c.Verdict, c.Reason, c.Hint = Pending, cmp.Or(obstacle, r.notCounted(r.choices.offeredAll), "it comes with the project and has not been approved"), approve
	}
	return c
}

// approvalByName returns the settings that approve this very definition, or else why those that name it do not.
// Each approval is pinned when it is first met, so that none is left over for a later edit.
func (r *resolver) approvalByName(name, digest string) (by *config.Settings, obstacle string) {
	for _, settings := range r.choices.approved[name] {
		if settings.OnlyRestricts {
			obstacle = cmp.Or(obstacle, r.notCounted(settings))
			continue
		}
		reach := consent.Reach(settings.Scope, r.Folders.Key)
		switch cmp.Or(r.record.Pinned[reach][name], r.plan.NewPins[reach][name]) {
		case "":
			r.plan.NewPins.Put(reach, name, digest)
			by = settings
		case digest:
			by = settings
		default:
			obstacle = "the approval in " + settings.File + " was for another definition of this name"
		}
	}
	return by, obstacle
}

func (r *resolver) notCounted(settings *config.Settings) string {
	switch {
	case settings == nil:
		return ""
	case r.Trust.Key:
		return "the approval in " + settings.File + " is not at the project's root, " + r.Folders.Root
	}
	return "the approval in " + settings.File + " does not count until the folder is trusted"
}
