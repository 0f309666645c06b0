"""Multiplying a sample by a number, and the numbers that a workspace's factors stand for."""

from msgspec.structs import replace

from infer.workspace import spec


def nominal_factors(measurement: spec.Measurement) -> dict[str, float]:
    """Where each constraint of one component peaks, such as that of the lumi or of a gmN."""
    return {
        setting.name: setting.inits[0]
        if setting.fixed and setting.inits
        else setting.auxdata[0] / (setting.factors or [1.0])[0]
        for setting in measurement.config.parameters
        if setting.auxdata and len(setting.auxdata) == 1
    }


def scaled(sample: spec.Sample, factor: float) -> spec.Sample:
    """With all its variations and uncertainties."""
    morphing = sample.morphing
    if morphing is not None and morphing.floor is not None:
        morphing = replace(morphing, floor=factor * morphing.floor)
    modifiers = [_scaled_modifier(modifier, factor) for modifier in sample.modifiers]
    return replace(sample, data=_times(sample.data, factor), modifiers=modifiers, morphing=morphing)


def _scaled_modifier(modifier: spec.Modifier, factor: float) -> spec.Modifier:
    if isinstance(modifier, spec.HistoSys):
        shape = modifier.data
        high, low = _times(shape.hi_data, factor), _times(shape.lo_data, factor)
        return replace(modifier, data=replace(shape, hi_data=high, lo_data=low))
    if isinstance(modifier, spec.StatError | spec.ShapeSys | spec.BinError):
        return replace(modifier, data=_times(modifier.data, factor))
    return modifier


def _times(values: list[float], factor: float) -> list[float]:
    return [factor * value for value in values]
