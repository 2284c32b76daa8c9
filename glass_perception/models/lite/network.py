"""The default model."""

from functools import partial

import torch
from torch import Tensor, nn

from glass_perception.models.blocks.rewriting import replace_layers
from glass_perception.models.blocks.transformer import PATCH, VisionTransformer
from glass_perception.models.lite.adapters import AdaptedLinear, is_adapter
from glass_perception.models.lite.backbone import DEPTH, HEADS, WIDTH, load_dinov2
from glass_perception.models.lite.config import LiteConfig
from glass_perception.models.lite.head import LiteHead
from glass_perception.models.network import GlassNetwork, Normalise, Prediction

FEWEST_CHANNELS = 8  # the head squeezes them to an eighth


class Lite(GlassNetwork):
    borrows_weights = True

    def __init__(self, config: LiteConfig) -> None:
        super().__init__(config, (config.height, config.width))
        if any(side < PATCH or side % PATCH for side in self.input_size):
            raise ValueError(f"height and width must be positive multiples of {PATCH}")
        layers = set(config.layers)
        if DEPTH not in layers or len(layers & set(range(1, DEPTH + 1))) < len(config.layers):
            raise ValueError(f"layers must be different numbers from 1 up, and end with {DEPTH}")
        if not 0 <= config.lora_rank <= WIDTH:
            raise ValueError(f"lora_rank must be from 0 to {WIDTH}")
        if config.channels < FEWEST_CHANNELS or config.channels % 2:
            raise ValueError(f"channels must be an even number from {FEWEST_CHANNELS} up")
        grid = (config.height // PATCH, config.width // PATCH)
        self.normalise = Normalise()
        self.backbone = VisionTransformer(WIDTH, DEPTH, HEADS, grid).requires_grad_(False)
        if config.lora_rank:
            replace_layers(self.backbone, nn.Linear, partial(AdaptedLinear, rank=config.lora_rank))
        self.head = LiteHead(WIDTH * len(config.layers), config.channels, grid)

    def encode(self, pixels: Tensor) -> Tensor:
        """The backbone's features of each patch, B×N×C."""
        return torch.cat(self.backbone(self.normalise(pixels), self.config.layers), 2)

    def decode(self, tokens: Tensor, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Fine logits, and the coarse ones that they refine."""
        logits: tuple[Tensor, Tensor] = self.head(tokens, self.normalise(pixels))
        return logits

    def forward(self, pixels: Tensor) -> Prediction:
        return Prediction(self.decode(self.encode(pixels), pixels)[0])

    def load_pretrained(self, folder: str) -> None:
        load_dinov2(self.backbone, folder)

    def stored_state(self) -> dict[str, Tensor]:
        return {
            name: tensor
            for name, tensor in self.state_dict().items()
            if name.startswith("head.") or is_adapter(name)
        }

    def prepare_for_inference(self) -> None:
        replace_layers(self.backbone, AdaptedLinear, AdaptedLinear.merged)
        super().prepare_for_inference()
