"""Run one benchmark task with ROOT and print the answer under infer's JSON keys.

usage: with_root.py TASK WORKSPACE.root SETTINGS_JSON
"""

import json
import sys
import time
from typing import Any

import ROOT

RooStats = ROOT.RooStats
Answer = dict[str, Any]


class Analysis:
    """The model and data in a file written by hist2workspace."""

    def __init__(self, path: str) -> None:
        self.file = ROOT.TFile.Open(path)
        self.workspace = self.file.Get("combined")
        self.config = self.workspace.obj("ModelConfig")
        self.data = self.workspace.data("obsData")
        self.poi = self.config.GetParametersOfInterest().first()

    def hypothesis(self, mu: float) -> Any:
        config = self.config.Clone(f"mu_{mu}")
        self.poi.setVal(mu)
        config.SetSnapshot(ROOT.RooArgSet(self.poi))
        return config

    def fitted(self, backend: str = "cpu") -> Any:
        self.nll = self.config.GetPdf().createNLL(
            self.data,
            ROOT.RooFit.GlobalObservables(self.config.GetGlobalObservables()),
            ROOT.RooFit.EvalBackend(backend),
            ROOT.RooFit.Offset(True),
        )
        minimizer = ROOT.RooMinimizer(self.nll)
        minimizer.setPrintLevel(-1)
        minimizer.setStrategy(0)
        minimizer.migrad()
        return minimizer


def limit(analysis: Analysis, upper: float) -> Answer:
    analysis.poi.setRange(0, max(upper, analysis.poi.getMax()))
    RooStats.AsymptoticCalculator.SetPrintLevel(-1)
    background, signal = analysis.hypothesis(0), analysis.hypothesis(1)
    calculator = RooStats.AsymptoticCalculator(analysis.data, background, signal)
    calculator.SetOneSided(True)
    inverter = RooStats.HypoTestInverter(calculator)
    inverter.SetConfidenceLevel(0.95)
    inverter.UseCLs(True)
    inverter.SetFixedScan(20, upper / 20, upper)
    result = inverter.GetInterval()
    band = [result.GetExpectedUpperLimit(sigmas) for sigmas in range(-2, 3)]
    return {"observed": result.UpperLimit(), "expected": band}


def fit(analysis: Analysis) -> Answer:
    poi = analysis.poi
    minimizer = analysis.fitted()
    minimizer.hesse()
    minimizer.minos(ROOT.RooArgSet(poi))
    estimate = {"value": poi.getVal(), "minos": [poi.getErrorLo(), poi.getErrorHi()]}
    return {"parameters": {poi.GetName(): estimate}}


def scan(analysis: Analysis, upper: float, points: int) -> Answer:
    minimizer = analysis.fitted()
    lowest = analysis.nll.getVal()
    analysis.poi.setConstant(True)
    curve = []
    for step in range(points):
        analysis.poi.setVal(upper * step / (points - 1))
        minimizer.migrad()
        curve.append(2 * (analysis.nll.getVal() - lowest))
    return {"twice_delta_nll": curve}


def impacts(analysis: Analysis) -> Answer:
    """Post-fit impacts only: half of the refits that infer makes."""
    minimizer = analysis.fitted("codegen")
    minimizer.setEps(0.01)  # At the default, refits stop early and impacts are 10% off.
    minimizer.migrad()
    minimizer.hesse()
    parameters = analysis.nll.getVariables()
    best, best_poi = parameters.snapshot(), analysis.poi.getVal()
    shifts: dict[str, dict[str, float]] = {}
    for parameter in analysis.config.GetNuisanceParameters():
        if parameter.isConstant():
            continue
        fitted = best.find(parameter.GetName())
        shift = shifts[parameter.GetName().removeprefix("alpha_")] = {}
        for key, sign in (("postfit_up", 1), ("postfit_down", -1)):
            parameter.setVal(fitted.getVal() + sign * fitted.getError())
            parameter.setConstant(True)
            minimizer.migrad()
            shift[key] = analysis.poi.getVal() - best_poi
            parameters.assign(best)
    return {"impacts": shifts}


def toys(analysis: Analysis, mu: float, toys: int) -> Answer:
    analysis.poi.setMin(0)
    background, signal = analysis.hypothesis(0), analysis.hypothesis(mu)
    statistic = RooStats.ProfileLikelihoodTestStat(signal.GetPdf())
    statistic.SetOneSided(True)
    statistic.SetReuseNLL(True)
    statistic.SetStrategy(0)
    statistic.SetPrintLevel(-1)
    calculator = RooStats.FrequentistCalculator(analysis.data, background, signal)
    calculator.SetToys(toys, toys)
    sampler = calculator.GetTestStatSampler()
    sampler.SetTestStatistic(statistic)
    sampler.SetGenerateBinned(True)
    sampler.SetUseMultiGen(True)
    result = calculator.GetHypoTest()
    result.SetBackgroundAsAlt(True)
    return {"cls": result.CLs(), "clsb": result.CLsplusb(), "clb": result.CLb()}


def main(task: str, path: str, settings: str) -> None:
    ROOT.gROOT.SetBatch(True)
    ROOT.RooMsgService.instance().setGlobalKillBelow(ROOT.RooFit.FATAL)
    ROOT.Math.MinimizerOptions.SetDefaultMinimizer("Minuit2")
    ROOT.Math.MinimizerOptions.SetDefaultStrategy(0)
    ROOT.Math.MinimizerOptions.SetDefaultPrintLevel(-1)
    analysis = Analysis(path)
    start = time.perf_counter()
    answer = globals()[task](analysis, **json.loads(settings))
    print("\n" + json.dumps({"answer": answer, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
