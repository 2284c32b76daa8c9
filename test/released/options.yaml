# The options of each command.
demo: --out --overwrite --model --weights --backbone --device --precision --threshold
detect: --out --overwrite --depth --camera --rectified --depth-scale --show --max-range --model
  --weights --backbone --device --precision --threshold
replay: --out --overwrite --start --end --rate --bulky-rate --keep-inputs --export --masks --min-iou
  --max-false-glass --max-flicker --camera --image --camera-info --depth --depth-camera-info
  --scan --tf --odom-frame --base-frame --camera-frame --image-kind --depth-aligned --no-depth-aligned
  --depth-scale --max-skew --max-wait --model --weights --backbone --device --precision --threshold
  --max-range --blind-range --floor-offset --max-rail-height --pitch-tolerance --robot-height
  --forget-after
eval: --json --reliability --model --weights --backbone --device --precision --threshold
train: --out --overwrite --validation --fine-tune --from-scratch --config --epochs --batch-size
  --learning-rate --seed --cache --save-every --workers --model --weights --backbone --device
  --precision
render: --out --count --seed --over
bench: --width --height --frames --json --model --weights --backbone --device --precision
export: --out --overwrite --model --weights --backbone
models: --json
