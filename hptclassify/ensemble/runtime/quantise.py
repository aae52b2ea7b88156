"""Matrices as small integers with one scale for each row."""

import numpy as np

# AVX2 without VNNI adds two u8*s8 products in 16 bits. With weights of 7 bits that sum cannot saturate.
WEIGHT_LIMIT = 63


def quantise(matrix: np.ndarray, limit: int = WEIGHT_LIMIT) -> tuple[np.ndarray, np.ndarray]:
    scale = np.maximum(np.abs(matrix).max(1), 1e-12).astype(np.float32) / limit
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale


def pack(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Four bits a value, two to a byte, on 16 even levels that span 2.6 times the row's root mean square each way."""
    scale = np.maximum(np.sqrt(np.square(matrix).mean(1)), 1e-12).astype(np.float32) * np.float32(2.6 / 7.5)
    levels = np.clip(np.rint(matrix / scale[:, None] + 7.5), 0, 15).astype(np.uint8)
    return levels[:, 0::2] | levels[:, 1::2] << 4, scale


def restore(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The float rows that `quantise` or `pack` stands for."""
    if values.dtype == np.uint8:
        values = np.stack([values & 15, values >> 4], -1).reshape(*values.shape[:-1], -1) - np.float32(7.5)
    return values * scale[..., None]
