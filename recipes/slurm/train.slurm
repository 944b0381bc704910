#!/usr/bin/env bash
#SBATCH --job-name=truthful-trl
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@900
#
# The last node serves the judge (for sopo and sft, the teacher), and the others train:
#
#   JUDGE_MODEL=meta-llama/Llama-3.3-70B-Instruct sbatch recipes/slurm/train.slurm truthrl \
#     --config recipes/truthrl/llama-3.1-8b.yaml --gradient_accumulation_steps 8 --dataset_name DATA
#
# Without JUDGE_MODEL, every node trains. The same command resumes from the last complete checkpoint.
set -euo pipefail

method=${1:?Give the method, then the flags of truthful-trl train}
shift
: "${ACCELERATE_CONFIG:=recipes/accelerate_configs/zero3.yaml}" "${GPUS_PER_NODE:=8}"
: "${JUDGE_PORT:=8001}" "${JUDGE_WAIT_SECONDS:=1800}" "${MAIN_PORT:=29500}"
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
flags=(--resume_from_checkpoint auto "$@")

judge=
trap '[[ -z $judge ]] || { kill "$judge" 2>/dev/null; wait "$judge"; } || true' EXIT
if [[ -n ${JUDGE_MODEL:-} ]]; then
  ((${#nodes[@]} > 1)) || { echo "A served judge needs a node of its own." >&2; exit 2; }
  url="http://${nodes[-1]}:$JUDGE_PORT"
  srun --nodes=1 --ntasks=1 --nodelist="${nodes[-1]}" \
    vllm serve "$JUDGE_MODEL" --port "$JUDGE_PORT" --tensor-parallel-size "$GPUS_PER_NODE" &
  judge=$!
  unset 'nodes[-1]'
  until curl --silent --fail --noproxy '*' --max-time 5 "$url/health" >/dev/null; do
    kill -0 "$judge" 2>/dev/null || { echo "The judge's server stopped while starting." >&2; exit 1; }
    ((SECONDS < JUDGE_WAIT_SECONDS)) || { echo "The judge's server did not start in time." >&2; exit 1; }
    sleep 2
  done
  [[ $method == sopo || $method == sft ]] && role=teacher || role=judge
  flags+=("--${role}_base_url" "$url/v1")
fi

on_policy_nodes=(--nodes="${#nodes[@]}" --ntasks="${#nodes[@]}" --nodelist="$(IFS=,; echo "${nodes[*]}")")
# The ranks are told directly: a launcher that is told would kill them after 30 seconds, saved or not.
export LAUNCHER_PID_FILE=${TMPDIR:-/tmp}/truthful-trl-$SLURM_JOB_ID.pid
# shellcheck disable=SC2016  # each node expands these for itself
launch='echo $$ >"$LAUNCHER_PID_FILE"; exec accelerate launch --machine_rank "$SLURM_PROCID" "$@"' \
  tell_ranks='pkill -TERM --parent "$(cat "$LAUNCHER_PID_FILE")"'
trap 'srun --overlap "${on_policy_nodes[@]}" bash -c "$tell_ranks" || true' USR1 TERM

srun "${on_policy_nodes[@]}" --kill-on-bad-exit=1 bash -c "$launch" _ \
  --config_file "$ACCELERATE_CONFIG" --num_machines "${#nodes[@]}" --num_processes $((${#nodes[@]} * GPUS_PER_NODE)) \
  --main_process_ip "${nodes[0]}" --main_process_port "$MAIN_PORT" -m truthful_trl train "$method" "${flags[@]}" &
training=$!
# A trapped signal ends `wait` early, and the ranks still have to save.
while kill -0 "$training" 2>/dev/null; do wait "$training" || true; done
wait "$training"
