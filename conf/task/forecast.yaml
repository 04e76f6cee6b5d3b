_target_: gnnbench.tasks.forecast.ForecastTask
window: 12 # steps in
horizon: 3 # steps out
