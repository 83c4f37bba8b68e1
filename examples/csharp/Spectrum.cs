// Finds the pitch of a tone, on the GPU if there is one.
//   dotnet run
using System.Numerics;
using Gk;

// One second of the note A.
const int Samples = 96000;
var tone = new double[Samples];
for (int i = 0; i < Samples; ++i) tone[i] = Math.Sin(2 * Math.PI * 440 * i / Samples);
var spectrum = new Complex[Samples / 2 + 1];

using var context = new Context();
using var plan = new FftPlan(context, FftKind.Rfft, DType.Float64, [Samples]);
plan.Execute(tone, spectrum);

int peak = Enumerable.Range(0, spectrum.Length).MaxBy(k => spectrum[k].Magnitude);
Console.WriteLine($"{peak} Hz, on {context.Device}");
