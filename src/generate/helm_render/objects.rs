//! The objects of one variant of a release: the chart's, or one that holds the values.

use super::release::Release;
use super::variant::Variant;
use crate::diagnostic::{Checked, Diagnostic};
use crate::helm::spec::OutputKind;
use crate::helm::{self, Invocation, Rendered};
use crate::resource::read_resources;
use crate::yaml::Exposure;

pub(super) fn render(release: &Release, variant: &Variant) -> Checked<Rendered> {
    let mut rendered = match variant.spec.output.unwrap_or_default() {
        OutputKind::Values => Rendered {
            objects: helm::values_object(release.resource, &variant.values.merged, &variant.tokens),
            ..Rendered::default()
        },
        OutputKind::Manifests => run_chart(release, variant)?,
    };
    if let Some((overlay, inputs)) = &variant.output_overlay {
        rendered.objects.iter_mut().for_each(|object| object.mark_secrets());
        let manifests = rendered.objects.iter().map(|object| object.node.clone()).collect();
        let transformed =
            overlay.apply_to_all(manifests, release.resource, inputs, release.limits(), &mut rendered.warnings)?;
        rendered.objects = read_resources(transformed, Some(&release.resource.identity.name), &mut rendered.warnings);
        if rendered.warnings.iter().any(Diagnostic::is_error) {
            return Err(rendered.warnings);
        }
    }
    Ok(rendered)
}

fn run_chart(release: &Release, variant: &Variant) -> Checked<Rendered> {
    let values = &variant.values.supplied;
    let invocation = Invocation {
        helm: &release.tools.helm,
        chart: &variant.chart,
        release: &release.resource.identity,
        cluster: release.cluster(),
        hooks: variant.spec.hooks.unwrap_or_default(),
    };
    let mut rendered = invocation.render(values)?;
    let exposure = values.deepest_exposure().min(Exposure::Secret);
    if exposure != Exposure::Open {
        helm::mark_secrets(&mut rendered.objects, invocation.render_masked(values).as_deref(), exposure);
    }
    Ok(rendered)
}
