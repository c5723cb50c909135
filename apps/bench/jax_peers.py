"""The benchmark's algorithms as a researcher would write them in JAX, with the plant included.

It runs one of them on the arrays in the working directory, saves the final taps, and prints the
best seconds for a sample. Compilation is left out.
"""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

jax, jnp, optax = (import_module(name) for name in ("jax", "jax.numpy", "optax"))
# Takes the references and the disturbance, and returns taps as [source, reference, tap].
Simulation = Callable[[Any, Any], Any]
TAPS, _, STEP = np.load("settings.npy")
TAPS, STEP = int(TAPS), float(STEP)


def load(name: str) -> Any:
    return jnp.asarray(np.load(f"{name}.npy"), "float32")


def after_silence(signal: Any, frames: int, axis: int = 0) -> Any:
    return jnp.pad(signal, [(frames if i == axis else 0, 0) for i in range(signal.ndim)])


def fir(rule: str) -> list[Simulation]:
    """McFxLMS with RMSprop, or with Adam and costs on y and w. XLA is fastest with one of two forms."""
    path = load("path")
    mics, sources, length = path.shape
    optimizer = {
        "rmsprop": optax.rmsprop(STEP, decay=0.99, eps_in_sqrt=False),
        "rmsprop-rsqrt": optax.rmsprop(STEP, decay=0.99, eps=1e-16),
        "adam": optax.adam(STEP),
    }
    oldest_first = path[:, :, ::-1].swapaxes(1, 2).reshape(mics, -1)

    def simulate(x: Any, d: Any, chosen: Any, whole: bool) -> Any:
        frames, references = x.shape
        width, size = TAPS * references, frames + length
        spectra = jnp.einsum("fj,mkf->mkfj", jnp.fft.rfft(x, size, 0), jnp.fft.rfft(path, size))
        filtered = jnp.fft.irfft(spectra, size, 2)[:, :, :frames]
        filtered = after_silence(filtered, TAPS - 1, 2).reshape(mics, sources, -1)
        samples = after_silence(x, TAPS - 1).ravel()

        def cost(w: Any, window: Any, rows: Any, error: Any) -> Any:
            """Its gradient is that of the true cost, with the error as it was measured."""
            if whole:
                total = -error @ jnp.tensordot(rows, w, 2)
            else:
                total = -sum(error[m] * jnp.sum(rows[m] * w) for m in range(mics))
            if rule == "adam":
                total += 0.005 * jnp.sum((w @ window) ** 2) + 1e-4 * jnp.sum(w * jnp.sign(w))
            return total

        def advance(carry: Any, frame: Any) -> Any:
            (w, memory, outputs), (n, sound) = carry, frame
            window = jax.lax.dynamic_slice_in_dim(samples, n * references, width)
            rows = jax.lax.dynamic_slice_in_dim(filtered, n * references, width, 2)
            outputs = jnp.concatenate([outputs[sources:], w @ window])
            error = sound - oldest_first @ outputs
            change, memory = chosen.update(jax.grad(cost)(w, window, rows, error), memory)
            return (w + change, memory, outputs), error

        w = jnp.zeros((sources, width))
        start = (w, chosen.init(w), jnp.zeros(length * sources))
        (w, _, _), errors = jax.lax.scan(advance, start, (jnp.arange(frames), d))
        return w.reshape(sources, TAPS, references)[:, ::-1].swapaxes(1, 2), errors

    def form(chosen: Any, whole: bool) -> Simulation:
        return lambda x, d: simulate(x, d, chosen, whole)

    return [
        form(chosen, whole)
        for name, chosen in optimizer.items()
        if name.startswith(rule)
        for whole in (True, False)
    ]


def mlp() -> list[Simulation]:
    """One reference and source: a tanh layer on two lags, and then FIR over x and the units."""
    path = load("path")[:, 0, ::-1]
    length, level, scale = path.shape[1], load("model.levels")[0], load("model.scale")[0]
    first = (load("model.features.weights")[0], load("model.features.bias")[0, 0])

    def outputs(weights: Any, window: Any) -> Any:
        taps, (hidden, bias) = weights
        lags = jnp.stack([window[:-1], window[1:]], 1) / level
        units = scale * (jnp.tanh(lags @ hidden + bias) - jnp.tanh(bias))
        inputs = jnp.concatenate([window[1:, None], units], 1)
        return inputs[jnp.arange(length)[:, None] + jnp.arange(TAPS)].reshape(length, -1) @ taps

    def simulate(x: Any, d: Any) -> Any:
        samples = after_silence(x[:, 0], TAPS + length - 1)

        def advance(carry: Any, frame: Any) -> Any:
            (weights, played), (n, sound) = carry, frame
            window = jax.lax.dynamic_slice_in_dim(samples, n, TAPS + length)
            recent, backward = jax.vjp(lambda at: outputs(at, window), weights)
            played = jnp.append(played[1:], recent[-1])
            error = sound - path @ played
            ((taps, layer),) = backward(error @ path)
            rate = STEP / float(np.load("gain.npy")[0]) ** 2
            layer = tuple(old + rate * more for old, more in zip(weights[1], layer, strict=True))
            return ((weights[0] + STEP * taps, layer), played), error

        start = ((jnp.zeros(TAPS * (1 + len(first[1]))), first), jnp.zeros(length))
        ((taps, _), _), errors = jax.lax.scan(advance, start, (jnp.arange(len(x)), d))
        return taps.reshape(TAPS, -1)[::-1, 0], errors

    return [simulate]


def anfis() -> list[Simulation]:
    """Three bells on two lags beside FIR: RLS in float64 on the linear weights, Adam on the bells."""
    jax.config.update("jax_enable_x64", True)
    bells = [
        load(f"model.anfis.premises.{name}").reshape(2, 3) for name in ("centre", "width", "slope")
    ]
    level, adam = load("model.input_scale")[0], optax.adam(1e-3)
    unknowns, forgetting = 27 + TAPS, 1 - 1 / 5000
    prior = 10 / float(level) ** 2

    def regressors(premises: Any, window: Any) -> Any:
        centre, width, slope = premises
        inputs = window[::-1][:2] / level
        squares = jnp.maximum(((inputs[:, None] - centre) / width) ** 2, 1e-30)
        grades = jax.nn.log_sigmoid(-slope * jnp.log(squares))
        strengths = jax.nn.softmax((grades[0, :, None] + grades[1]).ravel())
        return jnp.append(level * jnp.outer(strengths, jnp.append(inputs, 1)), window)

    def simulate(x: Any, d: Any) -> Any:
        samples, power = after_silence(x[:, 0], TAPS - 1), jnp.mean(d**2)

        def advance(carry: Any, frame: Any) -> Any:
            (w, covariance, premises, memory), (n, sound) = carry, frame
            window = jax.lax.dynamic_slice_in_dim(samples, n, TAPS)
            row, backward = jax.vjp(lambda at: regressors(at, window), premises)
            error = sound[0] - row @ w
            change, memory = adam.update(backward(-error / power * w)[0], memory)
            z = covariance @ row
            gain = z / (forgetting + row @ z)
            covariance -= jnp.outer(gain, z)
            growth = jnp.where(jnp.diag(covariance) < 2 * prior, forgetting**-0.5, 1)
            covariance *= jnp.outer(growth, growth)
            w = (w + gain * error).astype("float32")
            return (w, covariance, optax.apply_updates(premises, change), memory), error

        start = (jnp.zeros(unknowns, "float32"), prior * jnp.eye(unknowns), bells, adam.init(bells))
        (w, *_), errors = jax.lax.scan(advance, start, (jnp.arange(len(x)), d))
        return w[27:][::-1], errors

    return [simulate]


def main() -> None:
    algorithms: dict[str, Callable[..., list[Simulation]]] = {
        "fir": fir,
        "mlp": mlp,
        "anfis": anfis,
    }
    forms = [jax.jit(form) for form in algorithms[sys.argv[1]](*sys.argv[2:])]
    x, d = load("x"), load("d")
    np.save("result.npy", np.ascontiguousarray(forms[0](x, d)[0], np.float64))
    times = []
    for form in forms:
        for _ in range(4):
            start = time.process_time()
            jax.block_until_ready(form(x, d))
            times.append(time.process_time() - start)
    print(min(times) / len(x))


if __name__ == "__main__":
    main()
